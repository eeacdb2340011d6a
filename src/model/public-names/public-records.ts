// The public names that objects ask external-dns to publish.
import type { Cache } from '../../cache/cache.js';
import { canonicalAddresses } from '../../dns/address.js';
import type { PublicName, RecordSet } from '../../dns/external-dns.js';
import { whyMalformed } from '../../dns/names.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { type DnsEndpointRecord, dnsEndpoints } from '../../resources/external-dns/dns-endpoint.js';

type Inputs = typeof services | typeof dnsEndpoints;

export type Publisher = ServiceRecord | DnsEndpointRecord;

/** One name of one object. */
export interface Publication extends PublicName {
  readonly publisher: Publisher;
  readonly set: RecordSet;
}

// An object may publish thousands of names, and each of them is looked up in it.
const byName = new WeakMap<Publisher, ReadonlyMap<string, readonly Publication[]>>();

export function publicationsBy(publisher: Publisher): ReadonlyMap<string, readonly Publication[]> {
  const known = byName.get(publisher);
  if (known) return known;
  const names = new Map<string, Publication[]>();
  for (const set of publisher.recordSets) {
    for (const name of set.names) {
      if (!names.has(name.name)) names.set(name.name, []);
      names.get(name.name)?.push({ ...name, publisher, set });
    }
  }
  if (names.size > 0) byName.set(publisher, names);
  return names;
}

export function publicationsOf(name: string, cache: Cache<Inputs>): Publication[] {
  return [...cache.byIndex(services, 'publicName', name), ...cache.byIndex(dnsEndpoints, 'publicName', name)].flatMap(
    (publisher) => publicationsBy(publisher).get(name) ?? [],
  );
}

export function targetsOfType({ targets }: RecordSet, ...types: string[]): string[] {
  return targets.flatMap(({ type, value }) => (types.includes(type) ? value : []));
}

/** What a name ought to resolve to: these addresses, and whatever these hostnames resolve to. */
export interface Destination {
  readonly addresses: readonly string[];
  readonly hostnames: readonly string[];
}

/** Undefined where that can't be told, as for a name that follows Nodes or pods. */
export function destinationOf(name: string, cache: Cache<Inputs>): Destination | undefined {
  const publications = publicationsOf(name, cache);
  // Addresses copied from a load balancer that moves are the very thing in doubt.
  const moves = publications.some(({ publisher }) => publisher.kind === 'Service' && publisher.hasOnlyHostname);
  const addresses: string[] = [];
  const hostnames: string[] = [];
  for (const { publisher, set, internal } of publications) {
    hostnames.push(...targetsOfType(set, 'CNAME'));
    if (!moves) addresses.push(...canonicalAddresses(targetsOfType(set, 'A', 'AAAA')));
    const balancer =
      publisher.kind === 'Service' && publisher.type === 'LoadBalancer' && !internal ? publisher : undefined;
    if (!balancer && set.targets.length === 0) return undefined;
    hostnames.push(...(balancer?.balancerHostnames ?? []));
    addresses.push(...(balancer?.addresses.map(({ address }) => address) ?? []));
  }
  const isKnown = addresses.length + hostnames.length > 0 && [name, ...hostnames].every((one) => !whyMalformed(one));
  return isKnown ? { addresses, hostnames: [...new Set(hostnames)] } : undefined;
}

/** Every name that `record-stale` needs an answer for. */
export function namesToResolve(cache: Cache<Inputs>): string[] {
  const names = [...cache.list(services), ...cache.list(dnsEndpoints)].flatMap((one) => [
    ...publicationsBy(one).keys(),
  ]);
  const wanted = [...new Set(names)].flatMap((name) => {
    const destination = destinationOf(name, cache);
    return destination ? [name, ...destination.hostnames] : [];
  });
  return [...new Set(wanted)];
}
