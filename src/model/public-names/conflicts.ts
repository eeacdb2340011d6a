// Whether two publications of a name can both have their way.
import { leadsToHost, NO_TARGETS, type Targets } from '../../dns/targets.js';
import { isSameObject } from '../../meta/object.js';
import { areReadTogether, publicNameKey } from '../../resources/external-dns/requests.js';
import { whyClashing } from './cnames.js';
import { isOnlyOnGateway, type Publication, publicationsOf } from './publications.js';
import { providerOf, type PublicNameContext, resourceOf } from './publishers.js';

/** Whether external-dns makes a record of it, and keeps it. With no instance in sight, that is by default. */
export function makesRecord(publication: Publication): boolean {
  const { publisher, published, reader, stated } = publication;
  if (!published || publisher.acmeSolver || (!stated && providerOf(publisher).needsTarget)) return false;
  return reader !== undefined || !needsFlag(publication);
}

/** Whether external-dns's defaults make no record of it. */
export function needsFlag({ frontend, from, set, attachment }: Publication): boolean {
  // A ClusterIP Service's `hostname` needs --publish-internal-services. Charts put one annotation on all their objects.
  if (frontend?.kind === 'cluster IP') return from === 'hostname';
  // Most who run Istio publish their VirtualServices, and not the hosts of its Gateways too.
  return from === 'listener' && !attachment && set.prefix === '';
}

/** Whether two records may land in one zone. The policy's horizons come before what the instances' flags say. */
export function shareHorizon(a: Publication, b: Publication): boolean {
  if (a.horizon !== '' || b.horizon !== '') return a.horizon === b.horizon;
  return !a.reader || !b.reader || a.reader.mayShareZoneWith(b.reader);
}

/** Other objects' publications that land on the same record set, or on one that can't stand beside it. Oldest first. */
export function rivalsOf(own: Publication, context: PublicNameContext): Publication[] {
  const { name, set, publisher } = own;
  if (!own.published || isOnlyOnGateway(own, context)) return [];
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
      other.published &&
      shareHorizon(own, other) &&
      (own.reader?.prefix !== undefined || areReadTogether(set, other.set)) &&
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

/** Whether `a` would send clients somewhere that `b` does not. False where that can't be told. */
export function pointsElsewhere(a: Publication, b: Publication, context: PublicNameContext): boolean {
  const areKnown = a.targets.size > 0 && b.targets.size > 0;
  const followStatus = !a.stated && !b.stated;
  if (isOnGatewayOf(a, b)) return false;
  // Statuses are written one by one, so two that overlap are one load balancer on its way to new addresses.
  if (areKnown) return followStatus ? !overlap(a.targets, b.targets) : differ(a, b);
  if ([a, b].some(({ stated, targets }) => stated && !leadsToHost(targets))) return false;
  return !(followStatus && shareFrontend(a, b)) && !mayBeBehind(a, b, context) && !mayBeBehind(b, a, context);
}

function isOnGatewayOf({ attachment: a }: Publication, { attachment: b }: Publication): boolean {
  if (!a || !b) return false;
  // A ListenerSet that does not exist yet may belong to any Gateway.
  if ([a, b].some(({ frontend }) => frontend.kind === 'ListenerSet')) return true;
  return b.route.parents.has(a.parent.key);
}

function shareFrontend({ frontend: a }: Publication, { frontend: b }: Publication): boolean {
  if (!a || a.kind !== b?.kind) return false;
  return a.name === b.name || a.name === '' || b.name === '';
}

function overlap(a: Targets, b: Targets): boolean {
  for (const [type, { values, digest }] of a) {
    const other = b.get(type);
    if (!other) continue;
    if (digest === other.digest || values.includes(other.values[0] ?? '') || other.values.includes(values[0] ?? ''))
      return true;
  }
  return false;
}

function differ(a: Publication, b: Publication): boolean {
  if (whyClashing([a, b]) !== undefined) return true;
  for (const [type, { digest }] of a.targets) if ((b.targets.get(type)?.digest ?? digest) !== digest) return true;
  // An AAAA record beside another's A record takes its IPv6 clients.
  return leadsToHost(a.targets) && leadsToHost(b.targets) && !overlap(a.targets, b.targets);
}

/** Whether a name behind a proxy, which has no address yet, may be about to get the other's. */
function mayBeBehind(pending: Publication, other: Publication, context: PublicNameContext): boolean {
  if (pending.targets.size > 0 || !followsProxy(pending)) return false;
  const expected = expectedTargets(pending, context);
  const theirs = expected.size > 0 ? expectedTargets(other, context) : NO_TARGETS;
  if (theirs.size > 0) return overlap(expected, theirs);
  return providerOf(other.publisher).isProxy?.(other.publisher, pending.frontend) ?? false;
}

/** Whether it goes wherever an ingress controller or a Gateway is. */
export function followsProxy({ publisher, attachment, stated }: Publication): boolean {
  return !stated && (publisher.controller !== undefined || attachment !== undefined);
}

/** Its targets or, for a new object, those of the others on its controller. */
export function expectedTargets({ publisher, targets }: Publication, { cache }: PublicNameContext): Targets {
  if (targets.size > 0 || !publisher.controller) return targets;
  const { name, nameIfShared = name } = publisher.controller;
  return cache.byIndex(resourceOf(publisher), 'controller', nameIfShared)[0]?.loadBalancer?.targets ?? targets;
}
