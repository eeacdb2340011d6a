import { interner } from '../collections/intern.js';
import { canonicalAddress, canonicalAddresses } from '../dns/address.js';
import { fields, flag, list, numberOrText, type Parsed, text } from '../meta/schema.js';

/** The fields of a pod's spec from which the kubelet writes its resolv.conf and /etc/hosts. */
export interface PodDns {
  /** `dnsPolicy`, with its default filled in. */
  readonly policy: string;
  readonly nameservers: readonly string[];
  readonly searches: readonly string[];
  /** As resolv.conf spells them, such as `ndots:2`. */
  readonly options: readonly string[];
  readonly hostAliases: readonly HostsEntry[];
  readonly hostnameOverride: string | undefined;
  readonly setHostnameAsFQDN: boolean;
}

/** A line of /etc/hosts. */
export interface HostsEntry {
  /** Undefined for a pod that has no address yet. */
  readonly address: string | undefined;
  readonly names: readonly string[];
}

export const podDnsFields = {
  dnsPolicy: text,
  dnsConfig: fields({
    nameservers: list(text),
    searches: list(text),
    options: list(fields({ name: text, value: numberOrText })),
  }),
  hostAliases: list(fields({ ip: text, hostnames: list(text) })),
  hostnameOverride: text,
  setHostnameAsFQDN: flag,
};

type Spec = Parsed<ReturnType<typeof fields<typeof podDnsFields>>>;

/** The API server doesn't bound an option's length. No real one comes near this. */
const MAX_OPTION_LENGTH = 64;

const shared = interner<PodDns>();

export const DEFAULT_POD_DNS: PodDns = shared({
  policy: 'ClusterFirst',
  nameservers: [],
  searches: [],
  options: [],
  hostAliases: [],
  hostnameOverride: undefined,
  setHostnameAsFQDN: false,
});

export function podDnsOf(spec: Spec): PodDns {
  const policy = spec.dnsPolicy ? spec.dnsPolicy : DEFAULT_POD_DNS.policy;
  const more = spec.dnsConfig ?? spec.hostAliases ?? spec.hostnameOverride ?? spec.setHostnameAsFQDN;
  if (policy === DEFAULT_POD_DNS.policy && more == null) return DEFAULT_POD_DNS;
  const { nameservers, searches, options } = spec.dnsConfig ?? {};
  return shared({
    policy,
    nameservers: canonicalAddresses(nameservers ?? []),
    searches: searches ?? [],
    options: (options ?? [])
      .map(({ name, value }) => (value == null || value === '' ? (name ?? '') : `${name ?? ''}:${value}`))
      .filter((option) => option.length <= MAX_OPTION_LENGTH),
    hostAliases: (spec.hostAliases ?? []).map(({ ip, hostnames }) => ({
      address: canonicalAddress(ip ?? ''),
      names: hostnames ?? [],
    })),
    hostnameOverride: spec.hostnameOverride ? spec.hostnameOverride : undefined,
    setHostnameAsFQDN: spec.setHostnameAsFQDN ?? false,
  });
}
