import type { LabelSelector, Labels } from '../meta/selectors.js';

export const MODES = ['strict', 'enforce', 'warn', 'audit', 'off'] as const;
export type Mode = (typeof MODES)[number];

/** Names in which `*` stands for any run of characters. */
export type Patterns = readonly string[];

export interface Override {
  readonly namespaces: Patterns;
  readonly mode?: Mode;
  readonly rules?: Readonly<Record<string, Mode>>;
}

export interface Justified {
  readonly reason: string;
  /** The last day on which it holds, as YYYY-MM-DD in UTC. */
  readonly expires?: string;
}

export interface Exemption extends Justified {
  readonly rules?: readonly string[];
  readonly namespaces?: Patterns;
  readonly kinds?: readonly string[];
  readonly names?: Patterns;
  readonly users?: Patterns;
  readonly groups?: Patterns;
}

export interface Grant extends Justified {
  readonly cidrs?: readonly string[];
  readonly pods?: { readonly namespace: string; readonly selector?: LabelSelector };
  readonly namespaces: Patterns;
  readonly users?: Patterns;
  readonly hostnames?: boolean;
}

export interface ReservedRange {
  readonly cidrs: readonly string[];
  readonly namespaces: Patterns;
  readonly reason: string;
}

export interface RecordGrant extends Justified {
  readonly names: Patterns;
  readonly namespaces: Patterns;
}

export interface AnnotationEntry {
  readonly match?: {
    readonly namespaces?: Patterns;
    readonly selector?: LabelSelector;
    readonly types?: readonly string[];
    readonly headless?: boolean;
  };
  readonly annotations: Labels;
}

/** A policy file with every default filled in. docs/policy.md describes each key. */
export interface Settings {
  readonly version: 1;
  readonly clusterDomain: string;
  readonly mode: Mode;
  readonly rules: Readonly<Record<string, Mode>>;
  readonly overrides: readonly Override[];
  readonly exemptions: readonly Exemption[];
  readonly grants: readonly Grant[];
  readonly builtInGrants: boolean;
  readonly reservedRanges: readonly ReservedRange[];
  readonly podNetwork: { readonly enabled: boolean; readonly nodeCIDRs: boolean; readonly cidrs: readonly string[] };
  readonly hideOtherTenants: boolean;
  readonly quarantine: { readonly enabled: boolean };
  readonly dnsService: {
    readonly namespace?: string;
    readonly name?: string;
    readonly clusterIPs: readonly string[];
    readonly nodeLocalIPs: readonly string[];
  };
  readonly protectedDomains: readonly string[];
  readonly recordGrants: readonly RecordGrant[];
  readonly mutations: Readonly<Record<string, boolean>>;
  readonly serviceAnnotations: readonly AnnotationEntry[];
  readonly externalDns: { readonly ttl: number };
  readonly etcd: {
    readonly serverCertSANs: readonly string[];
    readonly peerCertSANs: readonly string[];
    readonly metricsPorts: readonly number[];
  };
}

export const defaultSettings: Settings = {
  version: 1,
  clusterDomain: 'cluster.local',
  mode: 'enforce',
  rules: {},
  overrides: [],
  exemptions: [],
  grants: [],
  builtInGrants: true,
  reservedRanges: [],
  podNetwork: { enabled: true, nodeCIDRs: true, cidrs: [] },
  hideOtherTenants: false,
  quarantine: { enabled: false },
  dnsService: { clusterIPs: [], nodeLocalIPs: ['169.254.20.10'] },
  protectedDomains: [],
  recordGrants: [],
  mutations: {},
  serviceAnnotations: [],
  externalDns: { ttl: 60 },
  etcd: {
    serverCertSANs: ['*.etcd.kube-system.svc.{clusterDomain}'],
    peerCertSANs: ['*.etcd.kube-system.svc.{clusterDomain}'],
    metricsPorts: [2381],
  },
};

/** Kept apart from `grants`, so that adding a first grant of one's own doesn't take these away. */
export const builtInGrants: readonly Grant[] = [
  {
    pods: { namespace: 'knative-serving', selector: { matchLabels: { app: 'activator' } } },
    namespaces: ['*'],
    users: ['system:serviceaccount:knative-serving:controller'],
    reason: 'Knative lists its activator pods in the namespace of every revision.',
  },
];
