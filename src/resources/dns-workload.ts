// The Deployments and DaemonSets that run CoreDNS, with all that decides how it reads its Corefile.
import { posix } from 'node:path';
import type { V1DaemonSet, V1Deployment } from '@kubernetes/client-node';
import { metadata, type ObjectRecord, record } from '../meta/object.js';
import {
  anything,
  fields,
  flag,
  list,
  number,
  numberOrText,
  type Parsed,
  type SchemaOf,
  text,
} from '../meta/schema.js';
import type { Labels } from '../meta/selectors.js';
import { changes } from './match-conditions.js';
import type { NamedPort } from './pod-template.js';
import { defineResource } from './resource.js';

export interface MountedConfigMap {
  readonly name: string;
  /** Without these, every key is a file of its own name. */
  readonly items: readonly { readonly key: string; readonly path: string }[] | undefined;
  readonly optional: boolean;
}

export interface Mount {
  readonly path: string;
  readonly subPath: string | undefined;
  readonly configMaps: readonly MountedConfigMap[];
  /** It has files from elsewhere too, such as a Secret or the node. */
  readonly hasOtherFiles: boolean;
}

export interface HttpProbe {
  readonly kind: (typeof PROBES)[number];
  readonly path: string;
  readonly port: number;
  readonly host: string | undefined;
}

export interface DnsContainer {
  readonly image: string;
  /** The command and its arguments. */
  readonly args: readonly string[];
  readonly workingDir: string;
  /** Undefined for a value that comes from elsewhere. */
  readonly env: ReadonlyMap<string, string | undefined>;
  readonly hasEnvFrom: boolean;
  readonly ports: readonly NamedPort[];
  readonly mounts: readonly Mount[];
  readonly probes: readonly HttpProbe[];
}

export interface DnsWorkloadRecord extends ObjectRecord<'Deployment' | 'DaemonSet'> {
  /** Of its pods. */
  readonly labels: Labels;
  readonly hostNetwork: boolean;
  /** Its pods' own resolv.conf names cluster DNS. */
  readonly usesClusterDns: boolean;
  /** Undefined for most workloads of the namespace, which have nothing to do with DNS. */
  readonly container: DnsContainer | undefined;
  readonly sidecarPorts: readonly NamedPort[];
}

const PROBES = ['startupProbe', 'livenessProbe', 'readinessProbe'] as const;

const probe = fields({ httpGet: fields({ path: text, port: numberOrText, host: text }) });
const configMap = fields({ name: text, optional: flag, items: list(fields({ key: text, path: text })) });
const volume = fields({ name: text, configMap, projected: fields({ sources: list(fields({ configMap })) }) });
const container = fields({
  image: text,
  command: list(text),
  args: list(text),
  workingDir: text,
  env: list(fields({ name: text, value: text, valueFrom: anything })),
  envFrom: list(anything),
  ports: list(fields({ name: text, protocol: text, containerPort: number })),
  volumeMounts: list(fields({ name: text, mountPath: text, subPath: text, subPathExpr: text })),
  startupProbe: probe,
  livenessProbe: probe,
  readinessProbe: probe,
});
const podSpec = fields({ hostNetwork: flag, dnsPolicy: text, containers: list(container), volumes: list(volume) });
const schema = fields({
  metadata,
  spec: fields({ template: fields({ metadata, spec: podSpec }) }),
}) satisfies SchemaOf<V1DaemonSet> & SchemaOf<V1Deployment>;

function define(kind: DnsWorkloadRecord['kind'], plural: string) {
  return defineResource({
    group: 'apps',
    kind,
    versions: ['v1'],
    plural,
    namespaced: true,
    ruleset: 2,
    scope: 'dnsNamespaces',
    matchCondition: changes('spec.template'),
    schema,
    transform({ metadata, spec }): DnsWorkloadRecord {
      const { hostNetwork, dnsPolicy, containers, volumes } = spec?.template?.spec ?? {};
      const found = containers?.find(runsCoreDns);
      return record(kind, metadata, {
        labels: spec?.template?.metadata?.labels ?? {},
        hostNetwork: hostNetwork ?? false,
        usesClusterDns:
          dnsPolicy === 'ClusterFirstWithHostNet' || (!hostNetwork && (dnsPolicy ?? 'ClusterFirst') === 'ClusterFirst'),
        container: found && readContainer(found, volumes ?? []),
        sidecarPorts: found && containers ? containers.filter((other) => other !== found).flatMap(portsOf) : [],
      });
    },
  });
}

export const dnsDeployments = define('Deployment', 'deployments');
export const dnsDaemonSets = define('DaemonSet', 'daemonsets');

/** Either of the two, which have one type. */
export type DnsWorkloads = typeof dnsDeployments;

function runsCoreDns({ image, command, args }: Parsed<typeof container>): boolean {
  const name = image?.split('@')[0]?.split('/').at(-1) ?? '';
  return (
    /coredns|node-cache/.test(name) || [...(command ?? []), ...(args ?? [])].some((arg) => /\/Corefile$/.test(arg))
  );
}

function portsOf({ ports }: Parsed<typeof container>): NamedPort[] {
  return (ports ?? []).map(({ name, protocol, containerPort }) => ({
    name: name ?? '',
    protocol: protocol ? protocol : 'TCP',
    port: containerPort ?? 0,
  }));
}

function readContainer(spec: Parsed<typeof container>, volumes: readonly Parsed<typeof volume>[]): DnsContainer {
  const ports = portsOf(spec);
  const byName = new Map(volumes.map((one) => [one.name, one]));
  return {
    image: spec.image ?? '',
    args: [...(spec.command ?? []), ...(spec.args ?? [])],
    workingDir: spec.workingDir ? spec.workingDir : '/',
    env: new Map(
      spec.env?.map(({ name, value, valueFrom }) => [
        name ?? '',
        valueFrom || value?.includes('$(') ? undefined : (value ?? ''),
      ]),
    ),
    hasEnvFrom: Boolean(spec.envFrom?.length),
    ports,
    mounts: (spec.volumeMounts ?? []).map(({ name, mountPath, subPath, subPathExpr }) => {
      const source = subPathExpr ? undefined : byName.get(name);
      const sources = source?.projected?.sources ?? [source];
      return {
        path: posix.resolve('/', mountPath ?? ''),
        subPath: subPath ? subPath : undefined,
        configMaps: sources.flatMap((one) => (one?.configMap ? readConfigMap(one.configMap) : [])),
        hasOtherFiles: sources.some((one) => !one?.configMap),
      };
    }),
    probes: PROBES.flatMap((kind) => {
      const { path, port, host } = spec[kind]?.httpGet ?? {};
      const number = typeof port === 'string' ? ports.find(({ name }) => name === port)?.port : port;
      return number ? { kind, path: path ?? '/', port: number, host: host ? host : undefined } : [];
    }),
  };
}

function readConfigMap({ name, items, optional }: Parsed<typeof configMap>): MountedConfigMap {
  const listed = items?.map(({ key, path }) => ({ key: key ?? '', path: posix.normalize(path ?? '') }));
  return { name: name ?? '', items: listed?.length ? listed : undefined, optional: optional ?? false };
}
