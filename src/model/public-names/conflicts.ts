// Whether two publications of a name can both have their way.
import { find } from '../../collections/iterables.js';
import { areReadTogether, publicNameKey } from '../../dns/external-dns.js';
import { hostnamesIn, leadsToHost, type Targets } from '../../dns/targets.js';
import { isSameObject } from '../../meta/object.js';
import { looksLikeProxy } from '../../resources/core/service.js';
import { ingresses } from '../../resources/networking/ingress.js';
import { quoted } from '../../text/quoted.js';
import { type Publication, publicationsOf } from './publications.js';
import type { PublicNameContext, Publisher } from './publishers.js';

/** Whether external-dns makes a record of it by default, and keeps it. */
export function makesRecord({ publisher, set, frontend, from }: Publication): boolean {
  // A ClusterIP Service's `hostname` needs --publish-internal-services. Charts put one annotation on all their objects.
  const needsFlag = frontend?.kind === 'cluster IP' && from === 'hostname';
  return set.published && !needsFlag && !isAcmeSolver(publisher);
}

/** cert-manager's stand-in for a host, which lasts for one challenge. */
export function isAcmeSolver(publisher: Publisher): boolean {
  return 'acmeSolver' in publisher && publisher.acmeSolver;
}

/** Other objects' publications that land on the same record set, or on one that can't stand beside it. Oldest first. */
export function rivalsOf(own: Publication, context: PublicNameContext): Publication[] {
  const { name, set, horizon, publisher } = own;
  if (!set.published) return [];
  const all = publicationsOf(context, name);
  const candidates =
    set.identifier === ''
      ? all
      : [
          ...all.filter((other) => other.set.identifier === '' || other.set.identifier === set.identifier),
          // These may lie beyond the oldest that have the name.
          ...publicationsOf(context, publicNameKey(name, set.identifier)),
        ];
  return candidates.filter(
    (other) =>
      other.set.published &&
      other.horizon === horizon &&
      areReadTogether(set, other.set) &&
      !isSameObject(other.publisher, publisher),
  );
}

/** The rivals for one record set within the object's own namespace. */
export function rivalsInNamespace(own: Publication, context: PublicNameContext): Publication[] {
  return rivalsOf(own, context).filter(
    (other) =>
      other.publisher.namespace === own.publisher.namespace &&
      other.set.identifier === own.set.identifier &&
      makesRecord(other),
  );
}

/** Whether the two would send clients to different places. False where that can't be told. */
export function pointsElsewhere(a: Publication, b: Publication, context: PublicNameContext): boolean {
  const areKnown = a.targets.size > 0 && b.targets.size > 0;
  const followStatus = !a.stated && !b.stated;
  if (shareGateway(a, b)) return false;
  // Statuses are written one by one, so two that overlap are one load balancer on its way to new addresses.
  if (areKnown) return followStatus ? !overlap(a.targets, b.targets) : differ(a, b);
  if ([a, b].some(({ stated, targets }) => stated && !leadsToHost(targets))) return false;
  return !(followStatus && shareFrontend(a, b)) && !mayBeBehind(a, b, context) && !mayBeBehind(b, a, context);
}

export function shareGateway(a: Publication, b: Publication): boolean {
  if (!a.attachment || !b.attachment) return false;
  const [one, other] = [a.attachment, b.attachment];
  // A ListenerSet may belong to any Gateway.
  if (one.parent.kind === 'ListenerSet' || other.parent.kind === 'ListenerSet') return true;
  return other.route.parents.has(one.parent.key) || one.route.parents.has(other.parent.key);
}

function shareFrontend({ frontend: a }: Publication, { frontend: b }: Publication): boolean {
  if (!a || a.kind !== b?.kind) return false;
  // An Ingress without a class gets the default one, which could be the other's.
  return a.name === b.name || (a.kind === 'ingress class' && (a.name === '' || b.name === ''));
}

function overlap(a: Targets, b: Targets): boolean {
  return [...a].some(([type, { values, digest }]) => {
    const other = b.get(type);
    if (!other) return false;
    return digest === other.digest || values.includes(other.values[0] ?? '') || other.values.includes(values[0] ?? '');
  });
}

function differ(a: Publication, b: Publication): boolean {
  if (whyClashing([a, b]) !== undefined) return true;
  const shared = [...a.targets].filter(([type]) => b.targets.has(type));
  if (shared.some(([type, { digest }]) => digest !== b.targets.get(type)?.digest)) return true;
  // An AAAA record beside another's A record takes its IPv6 clients.
  return leadsToHost(a.targets) && leadsToHost(b.targets) && !overlap(a.targets, b.targets);
}

/** Whether an Ingress or a route that has no address yet may be about to get the other's. */
function mayBeBehind(pending: Publication, other: Publication, context: PublicNameContext): boolean {
  if (pending.targets.size > 0 || !followsProxy(pending)) return false;
  const expected = expectedTargets(pending, context);
  if (expected.size > 0 && other.targets.size > 0) return overlap(expected, other.targets);
  return other.publisher.kind === 'Service' && looksLikeProxy(other.publisher);
}

/** Whether it goes wherever an ingress controller or a Gateway is. */
export function followsProxy({ publisher, attachment, stated }: Publication): boolean {
  return !stated && (publisher.kind === 'Ingress' || attachment !== undefined);
}

/** Its targets or, for a new Ingress, those of the others in its class. */
export function expectedTargets({ publisher, targets }: Publication, { cache }: PublicNameContext): Targets {
  if (targets.size > 0 || publisher.kind !== 'Ingress') return targets;
  return cache.byIndex(ingresses, 'controller', publisher.controller)[0]?.loadBalancer.targets ?? targets;
}

/** Targets, and how Route 53 is to serve a hostname among them. */
interface Aliased {
  readonly targets: Targets;
  readonly set: { readonly alias: string };
}

/** Why these can't be the records of one name, as the rest of a sentence about it. Undefined if they can. */
export function whyClashing(all: readonly Aliased[]): string | undefined {
  const withCname = all.filter(({ targets }) => targets.has('CNAME'));
  const [first] = withCname;
  if (!first) return undefined;
  // Two are enough to tell, however many there are.
  const [one, another] = new Set(withCname.flatMap(({ targets }) => hostnamesIn(targets).slice(0, 2)));
  if (one !== undefined && another !== undefined) {
    return `would be a CNAME to both ${quoted(one)} and ${quoted(another)}, and a CNAME has one target`;
  }
  const servedAs = aliasTypes(first);
  for (const { targets } of all) {
    const beside =
      servedAs.length > 0
        ? servedAs.find((type) => targets.has(type))
        : find(targets.keys(), (type) => type !== 'CNAME');
    if (beside !== undefined)
      return `would have a CNAME beside a record of type ${beside}, and a CNAME must stand alone`;
  }
  return undefined;
}

/** The names of AWS's own that external-dns turns into an alias unasked. */
const ALIAS_TARGET =
  /\.((elb|execute-api)\.[-a-z\d]+|[-a-z\d]+\.(elb|vpce))\.amazonaws\.com(\.cn)?$|\.(cloudfront\.net|awsglobalaccelerator\.com)$/;

/** The types of record as which Route 53 serves the CNAME. Empty where it stays a CNAME. */
export function aliasTypes({ targets, set: { alias } }: Aliased): string[] {
  if (alias === 'A' || alias === 'AAAA') return [alias];
  const isAlias = alias === 'true' || (alias !== 'false' && ALIAS_TARGET.test(hostnamesIn(targets)[0] ?? ''));
  return isAlias ? ['A', 'AAAA'] : [];
}
