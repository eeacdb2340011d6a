// Whether an installation's CoreDNS would start, and whether a change to its workload could make it.
import { posix } from 'node:path';
import type { Policy } from '../../policy/policy.js';
import { memoizeOn } from '../memoize.js';
import type { Container } from './container.js';
import { CorefileError, LimitError } from './diagnostic.js';
import type { CorefileContext, Installation } from './installation.js';
import { type BuildOptions, CorefileReader } from './reader.js';
import type { Corefile } from './server.js';
import { isBefore, NEWEST, OLDEST, type Version } from './version.js';

export interface Start {
  /** As it would run. Undefined if it would not, or is past a limit. */
  readonly corefile?: Corefile;
  readonly refusal?: {
    readonly error: CorefileError;
    /**
     * `always`: whatever becomes of the workload. `as is`: with this image, environment and volumes. `maybe`: on the
     * release that it is likely to be, and not on all that it may be.
     */
    readonly holds: 'always' | 'as is' | 'maybe';
  };
  /** The limit that it is past. */
  readonly limit?: string;
}

interface Remembered {
  readonly inputs: readonly unknown[];
  readonly start: Start;
}

/** Each workload's review asks what cluster DNS runs, so the last few readings are kept with the ConfigMap. */
const rememberedFor = memoizeOn((): Remembered[] => []);
const MOST_REMEMBERED = 4;

export function startOf(installation: Installation, { policy }: CorefileContext): Start {
  const { configMap, workload, volumes, defaultPort, role } = installation;
  const inputs = [policy, workload, defaultPort, role, volumes.unknownMounts, ...volumes.configMaps];
  const known = rememberedFor(configMap);
  const found = known.find(
    (other) => other.inputs.length === inputs.length && other.inputs.every((one, i) => one === inputs[i]),
  );
  if (found) return found.start;
  const start = withinLimits(() => tryStarting(installation, policy));
  if (known.unshift({ inputs, start }) > MOST_REMEMBERED) known.pop();
  return start;
}

function withinLimits(read: () => Start): Start {
  try {
    return read();
  } catch (error) {
    if (error instanceof LimitError) return { limit: error.message };
    throw error;
  }
}

function tryStarting(installation: Installation, policy: Policy): Start {
  const { text, path, volumes, build, defaultPort } = installation;
  const isInRange = build.tag !== undefined && build.tag === clamp(build.tag);
  const isModelled = isInRange && build.version !== undefined;
  const options: BuildOptions = {
    port: defaultPort,
    mayHavePlugin: (name) => !build.isStock || !isModelled || policy.clusterDns.extraPlugins.includes(name),
    mayHaveOtherWords: !isInRange || !build.isRelease,
  };
  const reader = new CorefileReader({ text, path, container: volumes }, options);
  const likely = reader.readAs(clamp(build.tag ?? NEWEST));
  if (!(likely instanceof CorefileError)) return { corefile: likely };

  const first = clamp(build.version ?? OLDEST);
  const other = reader.readFrom(first);
  if (!(other instanceof CorefileError)) {
    return isModelled
      ? { refusal: { error: likely, holds: 'as is' } }
      : { corefile: other, refusal: { error: likely, holds: 'maybe' } };
  }
  const anywhere = reader.restsOnContainer
    ? new CorefileReader({ text, path, container: anyWorkload(installation) }, options).readFrom(first)
    : other;
  return anywhere instanceof CorefileError
    ? { refusal: { error: anywhere, holds: 'always' } }
    : { refusal: { error: isModelled ? likely : other, holds: 'as is' } };
}

function clamp(version: Version): Version {
  return isBefore(version, OLDEST) ? OLDEST : isBefore(NEWEST, version) ? NEWEST : version;
}

/** What stays true whatever variables and volumes the workload is given: a file beside the Corefile needs a key. */
function anyWorkload({ volumes, path, configMap }: Installation): Container {
  const isBeside = (file: string): boolean =>
    posix.dirname(file) === posix.dirname(path) && !configMap.data.has(posix.basename(file));
  return {
    env: () => undefined,
    list: (directory) => volumes.list(directory),
    read(file) {
      const entry = volumes.read(file);
      return entry === 'missing' && !isBeside(file) ? 'unknown' : entry;
    },
  };
}
