// The DNS container's files and environment, from its pod template and the ConfigMaps that it mounts.
import { posix } from 'node:path';
import type { DnsConfigMapRecord } from '../../resources/core/dns-config-map.js';
import type { DnsContainer, Mount } from '../../resources/dns-workload.js';
import type { Container, FileEntry } from './container.js';
import { code } from './diagnostic.js';

/** The key that a file comes from. */
export interface Origin {
  readonly configMap: DnsConfigMapRecord;
  readonly key: string;
}

/** A ConfigMap of the pods' namespace: `absent` if it is known not to exist. */
export type ConfigMapLookup = (name: string) => DnsConfigMapRecord | 'absent' | 'unknown';

interface Contents {
  readonly mount: Mount;
  readonly configMaps: readonly DnsConfigMapRecord[];
  readonly files: ReadonlyMap<string, Origin>;
  /** There are no other files. */
  readonly isComplete: boolean;
}

// What the container runtime, the kubelet or a stock image puts there.
const SYSTEM_FILES =
  /^\/(etc\/(resolv\.conf|hosts|hostname)$|(dev|proc|sys|usr|etc\/ssl|etc\/pki|(var\/)?run\/secrets)(\/|$))/;
const INJECTED_VARIABLES = /^(HOSTNAME|HOME|PATH|SSL_CERT_FILE)$|^KUBERNETES_|_SERVICE_(HOST|PORT)|_PORT_\d/;
// The kubelet's link to a ConfigMap volume's current files, which `*` matches too.
const DATA_LINK = '..data';

export class Volumes implements Container {
  /** The innermost mounts first. */
  readonly #contents: readonly Contents[];
  readonly #directories = new Map<string, Set<string>>();
  #pathsByKey: ReadonlyMap<string, string> | undefined;

  constructor(
    private readonly spec: Pick<DnsContainer, 'mounts' | 'env' | 'hasEnvFrom' | 'workingDir'>,
    lookUp: ConfigMapLookup,
    /** A stock image has next to no files or variables of its own. */
    private readonly isStock: boolean,
  ) {
    this.#contents = spec.mounts
      .map((mount) => contentsOf(mount, lookUp))
      .sort((a, b) => b.mount.path.length - a.mount.path.length);
    for (const { mount, files } of this.#contents) for (const path of [mount.path, ...files.keys()]) this.#enter(path);
  }

  /** The mounted ConfigMaps that are in hand. */
  get configMaps(): DnsConfigMapRecord[] {
    return this.#contents.flatMap(({ configMaps }) => configMaps);
  }

  /** How many mounts hold files that can't be told. */
  get unknownMounts(): number {
    return this.#contents.filter(({ isComplete }) => !isComplete).length;
  }

  env(name: string): string | undefined {
    const { env, hasEnvFrom } = this.spec;
    if (env.has(name)) return env.get(name);
    return this.isStock && !hasEnvFrom && !INJECTED_VARIABLES.test(name) ? '' : undefined;
  }

  mountAt(path: string): Mount | undefined {
    return this.#around(this.#absolute(path))?.mount;
  }

  originOf(path: string): Origin | undefined {
    const absolute = this.#absolute(path);
    return this.#around(absolute)?.files.get(absolute);
  }

  read(path: string): FileEntry {
    const origin = this.originOf(path);
    if (origin) {
      const text = origin.configMap.data.get(origin.key);
      return text === undefined ? 'unknown' : { text };
    }
    const names = this.list(path);
    if (!names) return 'unknown';
    return names.length > 0 || path.endsWith(`/${DATA_LINK}`) ? 'directory' : 'missing';
  }

  list(directory: string): string[] | undefined {
    const path = this.#absolute(directory);
    const around = this.#around(path);
    if (around ? !around.isComplete : !this.isStock || SYSTEM_FILES.test(path) || path === '/etc') return undefined;
    const names = [...(this.#directories.get(path) ?? [])];
    return around?.mount.path === path && !around.mount.subPath ? [DATA_LINK, ...names] : names;
  }

  /** How the pods can get a file that they lack, if a ConfigMap that they mount already has a key of its name. */
  howToMount(file: string): string | undefined {
    const path = this.#absolute(file);
    const key = posix.basename(path);
    const around = this.#around(path);
    const hasKey = ({ data }: DnsConfigMapRecord): boolean => data.has(key);
    const { name } = around?.configMaps.find(hasKey) ?? this.configMaps.find(hasKey) ?? {};
    if (name === undefined) return undefined;

    const has = `ConfigMap ${name} has the key ${code(key)}`;
    this.#pathsByKey ??= new Map(
      this.#contents.flatMap(({ files }) =>
        [...files].map(([at, from]) => [`${from.configMap.name}/${from.key}`, at] as const),
      ),
    );
    const other = this.#pathsByKey.get(`${name}/${key}`);
    if (other !== undefined) return `${has}, at ${code(other)}. Write that path.`;
    const { mount } = around ?? {};
    if (mount?.subPath !== undefined || !mount?.configMaps.some((source) => source.name === name && source.items))
      return `${has}, but no volume mounts it. Mount it at ${code(path)}.`;
    const item = `{key: ${key}, path: ${posix.relative(mount.path, path)}}`;
    return `${has}, but the volume leaves it out. Add ${code(item)} to the volume's \`items\` in the DNS workload.`;
  }

  #enter(path: string): void {
    const { dir, base } = posix.parse(path);
    if (base === '') return;
    if (!this.#directories.has(dir)) this.#enter(dir);
    this.#directories.set(dir, (this.#directories.get(dir) ?? new Set<string>()).add(base));
  }

  #absolute(path: string): string {
    return posix.resolve('/', this.spec.workingDir, path);
  }

  #around(path: string): Contents | undefined {
    return this.#contents.find(({ mount }) => isWithin(path, mount.path));
  }
}

function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(`${directory}/`);
}

function contentsOf(mount: Mount, lookUp: ConfigMapLookup): Contents {
  const files = new Map<string, Origin>();
  const configMaps: DnsConfigMapRecord[] = [];
  let isComplete = !mount.hasOtherFiles;
  for (const { name, items, optional } of mount.configMaps) {
    const configMap = lookUp(name);
    if (typeof configMap === 'string') {
      // No pod starts before a ConfigMap that is not optional exists, so what counts is what it will hold.
      isComplete &&= configMap === 'absent' && optional;
      continue;
    }
    configMaps.push(configMap);
    for (const { key, path } of items ?? [...configMap.data.keys()].map((key) => ({ key, path: key }))) {
      if (!configMap.data.has(key)) isComplete &&= optional;
      else if (mount.subPath === undefined || isWithin(path, mount.subPath)) {
        files.set(posix.join(mount.path, path.slice(mount.subPath?.length ?? 0)), { configMap, key });
      }
    }
  }
  return { mount, configMaps, files, isComplete };
}
