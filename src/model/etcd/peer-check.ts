// How an etcd member decides whether a caller's certificate belongs to the caller's address.
import type { CertificateNames } from '../../dns/certificate.js';
import { serviceName } from '../../dns/names.js';
import { clusterResolvConf, type ResolvConf } from '../resolver/kubelet.js';
import { queriesFor } from '../resolver/search-list.js';
import type { Member, MemberName } from './members.js';
import { wildcardFor } from './sans.js';

/** The outcome if the reverse look-up returns just this name. */
export interface PtrVerdict extends MemberName {
  /** The SAN that gets the caller in, and how. Undefined if it is rejected. */
  readonly acceptedBy: string | undefined;
  /** The SAN to add. Never one for another namespace's name: that claim should go. */
  readonly missing: string | undefined;
}

/** A wildcard is a case-sensitive suffix of any depth. */
export function sanMatches(san: string, name: string): boolean {
  return san.startsWith('*.') ? name.endsWith(san.slice(1)) : san === name;
}

/** Every SAN that would match the name, the narrowest first. */
function sansMatching(name: string): string[] {
  return [name, ...[...name.matchAll(/\./g)].map(({ index }) => `*${name.slice(index)}`)];
}

/** etcd tries the IP SANs, then the reverse look-up, then a forward look-up of each SAN that is no wildcard. */
export function judgeMember(
  certificate: CertificateNames,
  member: Member,
  namespace: string,
  clusterDomain: string,
): PtrVerdict[] {
  const { dnsNames, ipAddresses } = certificate;
  const conf = clusterResolvConf(namespace, clusterDomain);
  const byAddress = member.address !== undefined && ipAddresses.includes(member.address);
  const forward = dnsNames.find((san) => !san.startsWith('*.') && resolvesTo(member, san, conf));
  const sans = new Set(dnsNames);
  const acceptance = (name: string): string | undefined => {
    if (dnsNames.length + ipAddresses.length === 0) return 'having no SANs';
    if (byAddress) return `IP SAN ${member.address}`;
    return sansMatching(name).find((san) => sans.has(san)) ?? (forward && `a forward look-up of ${forward}`);
  };
  return member.ptrs.map((ptr) => {
    const acceptedBy = acceptance(ptr.name);
    const fixable = acceptedBy === undefined && ptr.namespace === namespace;
    return { ...ptr, acceptedBy, missing: fixable ? wildcardFor(ptr.service, namespace, clusterDomain) : undefined };
  });
}

function resolvesTo({ address, forwardNames }: Member, san: string, conf: ResolvConf): boolean {
  // A future member may get any hostname.
  const spellingsOf = (query: string): string[] =>
    address === undefined && san.includes('.') ? [query, query.replace(/^[^.]+/, 'MEMBER')] : [query];
  return queriesFor(san, conf, 'glibc').some((query) => spellingsOf(query).some((name) => forwardNames.has(name)));
}

/** The wildcards that would let the pod of any Service in the namespace pass as a member. */
export function wideWildcards({ dnsNames }: CertificateNames, namespace: string, clusterDomain: string): string[] {
  return dnsNames.filter((san) => sanMatches(san, `POD.${serviceName('SERVICE', namespace, clusterDomain)}`));
}
