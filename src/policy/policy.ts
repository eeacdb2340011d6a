import { parseRanges, RangeIndex } from '../dns/ranges.js';
import { builtInGrants, defaultSettings, type Grant, type ReservedRange, type Settings } from './settings.js';

/** What a policy file may hold: any key may be left out, and so may any key of a section. */
export type PolicyFile = {
  readonly [Key in keyof Settings]?: Key extends Section ? Partial<Settings[Key]> : Settings[Key];
};

type Section = 'podNetwork' | 'quarantine' | 'dnsService' | 'externalDns' | 'etcd';

/** The settings, with their ranges indexed for the hot path. */
export interface Policy extends Settings {
  readonly index: {
    readonly rangeGrants: RangeIndex<Grant>;
    readonly podGrants: readonly Grant[];
    readonly reserved: RangeIndex<ReservedRange>;
    readonly podNetwork: RangeIndex<unknown>;
  };
}

export function buildPolicy(file: PolicyFile = {}): Policy {
  const settings: Settings = {
    ...defaultSettings,
    ...file,
    podNetwork: { ...defaultSettings.podNetwork, ...file.podNetwork },
    quarantine: { ...defaultSettings.quarantine, ...file.quarantine },
    dnsService: { ...defaultSettings.dnsService, ...file.dnsService },
    externalDns: { ...defaultSettings.externalDns, ...file.externalDns },
    etcd: { ...defaultSettings.etcd, ...file.etcd },
  };
  const grants = [...settings.grants, ...(settings.builtInGrants ? builtInGrants : [])];
  return {
    ...settings,
    index: {
      rangeGrants: byRange(grants),
      podGrants: grants.filter((grant) => grant.pods),
      reserved: byRange(settings.reservedRanges),
      podNetwork: byRange([settings.podNetwork]),
    },
  };
}

function byRange<T extends { readonly cidrs?: readonly string[] }>(entries: readonly T[]): RangeIndex<T> {
  const index = new RangeIndex<T>();
  for (const entry of entries) for (const range of parseRanges(entry.cidrs ?? [])) index.add(range, entry);
  return index;
}
