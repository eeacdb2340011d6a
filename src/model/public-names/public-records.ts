// What public names ought to resolve to, for `audit --resolve` to compare with what they do.
import type { Cache } from '../../cache/cache.js';
import { groupBy } from '../../collections/group-by.js';
import { canonicalAddresses } from '../../dns/address.js';
import { whyMalformed } from '../../dns/names.js';
import { addressesIn, hostnamesIn, leadsToHost, type Targets } from '../../dns/targets.js';
import type { Policy } from '../../policy/policy.js';
import { memoize } from '../memoize.js';
import { makesRecord } from './conflicts.js';
import { loadBalancerOf, type Publication, publicationsBy } from './publications.js';
import { type PublicNameContext, publishers } from './publishers.js';

/** Targets that no stranger can register, and that a public resolver need not know. */
const PRIVATE_TARGET = /^[^.]*$|\.(svc|local|internal|localhost|home\.arpa|ts\.net|cfargotunnel\.com)$/;

/** The hostname that a publication's CNAME points at, if a look-up can tell whether it still exists. */
export function publicCnameTarget(publication: Publication, clusterDomain: string): string | undefined {
  const [target] = hostnamesIn(publication.targets);
  if (target === undefined || !makesRecord(publication) || whyMalformed(target)) return undefined;
  return PRIVATE_TARGET.test(target) || target.endsWith(`.${clusterDomain}`) ? undefined : target;
}

/** Every name that `record-stale` and `record-dangling` need an answer for. */
export function namesToResolve(cache: Cache, policy: Policy): string[] {
  const names = new Set<string>();
  for (const [name, publications] of everyPublication({ cache, policy, now: Date.now() })) {
    const expected = expectedAnswer(name, publications);
    if (expected) for (const one of [name, ...expected.hostnames]) names.add(one);
    for (const publication of publications) {
      const target = publicCnameTarget(publication, policy.clusterDomain);
      if (target !== undefined) names.add(target);
    }
  }
  return [...names];
}

export interface StaleName {
  /** What the name resolves to that none of its publishers accounts for. */
  readonly stale: readonly string[];
  readonly current: readonly string[];
}

/** Worked out once for an audit, since thousands of objects may share a name. */
export const staleNames = memoize((context: PublicNameContext): ReadonlyMap<string, StaleName> => {
  const { answers = new Map<string, never>() } = context;
  const found = new Map<string, StaleName>();
  for (const [name, publications] of everyPublication(context)) {
    const resolved = answers.get(name) ?? [];
    const expected = resolved.length > 0 ? expectedAnswer(name, publications) : undefined;
    // A look-up that failed proves nothing.
    if (!expected?.hostnames.every((hostname) => answers.has(hostname))) continue;
    const current = new Set([
      ...canonicalAddresses(expected.addresses.flatMap(addressesIn)),
      ...expected.hostnames.flatMap((hostname) => answers.get(hostname) ?? []),
    ]);
    found.set(name, { stale: resolved.filter((address) => !current.has(address)), current: [...current] });
  }
  return found;
});

function everyPublication(context: PublicNameContext): Map<string, Publication[]> {
  const all = publishers.flatMap((resource) =>
    [...context.cache.list(resource)].flatMap((publisher) => publicationsBy(context, publisher)),
  );
  return groupBy(
    all.filter(({ published }) => published),
    ({ name }) => name,
  );
}

/** A name ought to resolve to the addresses among these targets, and to whatever these hostnames resolve to. */
interface ExpectedAnswer {
  readonly addresses: readonly Targets[];
  readonly hostnames: readonly string[];
}

/** Undefined where that can't be told. */
function expectedAnswer(name: string, publications: readonly Publication[]): ExpectedAnswer | undefined {
  if (whyMalformed(name) || publications.some(isUnknowable)) return undefined;
  const own = publications.map(({ targets }) => targets).filter(leadsToHost);
  const balancers = publications.flatMap((publication) => loadBalancerOf(publication) ?? []);
  const reported = balancers.map(({ targets }) => targets).filter(leadsToHost);
  const all = [...new Set([...own, ...reported])];
  const hostnames = [...new Set(all.flatMap((targets) => hostnamesIn(targets).slice(0, MAX_HOSTNAMES)))];
  if (all.length === 0 || hostnames.some((hostname) => whyMalformed(hostname))) return undefined;
  // Addresses copied from a load balancer that may move are the very thing in doubt. A proxy may report any name.
  const areInDoubt = balancers.some(
    ({ moves, direct, targets }) => moves === 'yes' || (moves === 'perhaps' && direct && targets.size > 0),
  );
  return { addresses: areInDoubt ? reported : all, hostnames };
}

/** A valid CNAME has one. */
const MAX_HOSTNAMES = 8;

/** It follows Nodes, pods or a cluster IP, or the provider answers with addresses of its own choosing. */
function isUnknowable({ frontend, set, targets }: Publication): boolean {
  const isInCluster = frontend?.kind === 'Nodes' || frontend?.kind === 'pods' || frontend?.kind === 'cluster IP';
  return isInCluster || set.proxied || (set.alias === 'true' && !targets.has('CNAME'));
}
