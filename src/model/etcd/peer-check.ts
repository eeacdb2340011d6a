// How an etcd member decides whether a caller's certificate belongs to the caller's address.
import type { CertificateNames } from '../../dns/certificate.js';
import { serviceName } from '../../dns/names.js';
import { clusterResolvConf } from '../resolver/kubelet.js';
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

/** The narrowest of the SANs that matches the name. */
function sanFor(name: string, sans: ReadonlySet<string>): string | undefined {
  if (sans.has(name)) return name;
  for (let dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1))
    if (sans.has(`*${name.slice(dot)}`)) return `*${name.slice(dot)}`;
  return undefined;
}

/** etcd tries the IP SANs, then the reverse look-up, then a forward look-up of each SAN that is no wildcard. */
export function peerCheck(
  { dnsNames, ipAddresses }: CertificateNames,
  namespace: string,
  clusterDomain: string,
): (member: Member) => PtrVerdict[] {
  const sans = new Set(dnsNames);
  const conf = clusterResolvConf(namespace, clusterDomain);
  const lookUps = dnsNames
    .filter((san) => !san.startsWith('*.'))
    .flatMap((san) => queriesFor(san, conf, 'glibc').map((query) => ({ san, query })));
  return ({ address, forwardNames, ptrs }) => {
    // A future member may get any hostname.
    const forward = lookUps.find(
      ({ san, query }) =>
        forwardNames.has(query) ||
        (address === undefined && san.includes('.') && forwardNames.has(query.replace(/^[^.]+/, 'MEMBER'))),
    );
    const hasAddress = address !== undefined && ipAddresses.includes(address);
    const acceptance = (name: string): string | undefined => {
      if (dnsNames.length + ipAddresses.length === 0) return 'having no SANs';
      if (hasAddress) return `IP SAN ${address}`;
      return sanFor(name, sans) ?? (forward && `a forward look-up of ${forward.san}`);
    };
    return ptrs.map((ptr) => {
      const acceptedBy = acceptance(ptr.name);
      const fixable = acceptedBy === undefined && ptr.namespace === namespace;
      return { ...ptr, acceptedBy, missing: fixable ? wildcardFor(ptr.service, namespace, clusterDomain) : undefined };
    });
  };
}

/** The wildcards that would let the pod of any Service in the namespace pass as a member. */
export function wideWildcards({ dnsNames }: CertificateNames, namespace: string, clusterDomain: string): string[] {
  return dnsNames.filter((san) => sanMatches(san, `POD.${serviceName('SERVICE', namespace, clusterDomain)}`));
}
