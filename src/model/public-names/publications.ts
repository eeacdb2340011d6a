// Who publishes a public name, and to where, as external-dns derives it from each kind.
import { take } from '../../collections/iterables.js';
import { NO_TARGETS } from '../../dns/targets.js';
import { ANY_HOST, covers, isWildcard, wildcardsOver } from '../../dns/wildcards.js';
import { isOlder } from '../../meta/object.js';
import { horizonOf } from '../../policy/sections/public-names.js';
import {
  areReadTogether,
  distinctNames,
  type Mention,
  type PublicName,
  type RecordSet,
} from '../../resources/external-dns/requests.js';
import { type GatewayRecord, gateways, hasListeners, type Listener } from '../../resources/gateway/gateway.js';
import { isRoute } from '../../resources/gateway/routes.js';
import type { LoadBalancer } from '../../resources/load-balancer.js';
import { type Destination, NO_DESTINATION, type Publisher } from '../../resources/public-names.js';
import { memoize } from '../memoize.js';
import { type Attachment, attachmentsFor, attachmentsOf, inheritorsOf } from './attachments.js';
import {
  mentionsOf,
  mentionsUnder,
  oldestWith,
  providerOf,
  providers,
  type PublicNameContext,
  publishers,
} from './publishers.js';

/** One name of one object. A route has one for each Gateway. */
export interface Publication extends PublicName, Destination {
  readonly publisher: Publisher;
  readonly set: RecordSet;
  /** False for a host that is only served, because the object or its Gateway is hidden from external-dns. */
  readonly published: boolean;
  /** The targets were written by hand, on the object or on its Gateway, and don't follow the frontend. */
  readonly stated: boolean;
  /** One of the policy's `horizons`, or empty. */
  readonly horizon: string;
  readonly attachment?: Attachment;
}

/** The object's own publications. Several rules ask for them. */
export const publicationsBy = memoize((context: PublicNameContext, record: Publisher): readonly Publication[] => {
  if (hasListeners(record)) return handedOutBy(record, context);
  if (!isRoute(record))
    return record.recordSets.flatMap((set) => set.names.map((name) => ofObject(record, name, set, context)));
  return attachmentsOf(context, record).flatMap((attachment) =>
    record.recordSets.flatMap((set) => namesOn(attachment, set).map((name) => ofRoute(attachment, name, set, context))),
  );
});

/** A Gateway publishes nothing itself, but gives its hostnames to routes. Only its own namespace's count as its doing. */
function handedOutBy(gateway: GatewayRecord, context: PublicNameContext): Publication[] {
  return gateway.listeners.flatMap((listener, index) =>
    [...take(inherited(gateway, listener, context), MAX_COMPARED)]
      .filter(({ publisher }) => publisher.namespace === gateway.namespace)
      .map((publication) => ({ ...publication, field: ['spec', 'listeners', index, 'hostname'] })),
  );
}

/** A route's names as far as the listeners take them, and the listeners' own where those are narrower. */
function namesOn({ listeners }: Attachment, { names }: RecordSet): PublicName[] {
  const hostnames = [...new Set(listeners.map(({ hostname }) => hostname))];
  const taken = names.filter(({ name }) => name !== ANY_HOST && hostnames.some((hostname) => covers(hostname, name)));
  const wildcards = names.filter(({ name }) => isWildcard(name));
  const narrowed = hostnames.flatMap((hostname) => {
    const wider = hostname === ANY_HOST ? undefined : wildcards.find(({ name }) => covers(name, hostname));
    return wider ? fromListener(hostname, wider) : [];
  });
  return distinctNames([...taken, ...narrowed]);
}

function fromListener(name: string, { field }: PublicName): PublicName {
  return { name, field, from: 'listener' };
}

/** The oldest publications under a key of the `publicName` index, oldest first. */
export function publicationsOf(context: PublicNameContext, key: string): readonly Publication[] {
  // Most keys, and nearly all wildcards, have none, and are not worth remembering.
  const isKnown = providers.some((resource) => context.cache.byIndex(resource, 'publicName', key).length > 0);
  return isKnown ? oldestPublications(context, key) : [];
}

/** Whether a route's name comes from its Gateway, and from nowhere else. All who have it then go to the same place. */
export function isOnlyOnGateway({ name, attachment }: Publication, { cache }: PublicNameContext): boolean {
  if (!attachment?.gateway) return false;
  return providers.every((resource) =>
    cache.byIndex(resource, 'publicName', name).every((one) => one === attachment.gateway),
  );
}

/**
 * A name is compared with this many others in each horizon, which keeps the work linear however many objects share it.
 * The oldest are its owners, and any later one either agrees with them or is itself reported.
 */
export const MAX_COMPARED = 16;

const oldestPublications = memoize((context: PublicNameContext, key: string): readonly Publication[] => {
  const records: Publisher[] = [];
  for (const resource of publishers) records.push(...oldestWith(resource, 'publicName', key, context));
  records.sort(byAge);
  // One namespace can't crowd the next out.
  const outsider = records.find(({ namespace }) => namespace !== records[0]?.namespace);
  const capacity = MAX_COMPARED * (1 + context.policy.horizons.length);
  const listed: Publication[] = [];
  const inHorizon = new Map<string, number>();
  for (const record of records) {
    if (listed.length >= capacity && record !== outsider) continue;
    for (const publication of take(listedBy(record, mentionsOf(record).get(key), context), MAX_COMPARED)) {
      const count = inHorizon.get(publication.horizon) ?? 0;
      if (count < MAX_COMPARED || record === outsider) listed.push(publication);
      inHorizon.set(publication.horizon, count + 1);
    }
  }
  const all = [...listed, ...take(inheritedFromListeners(key, context), MAX_COMPARED)];
  return all.sort((a, b) => byAge(a.publisher, b.publisher));
});

/** A wildcard is compared with this many names of this many objects of each kind. */
const MAX_COVERED = 4;

/** Publications of the oldest names that a wildcard covers, oldest first. Never only one namespace's. */
export const publicationsUnder = memoize((context: PublicNameContext, wildcard: string): readonly Publication[] =>
  publishers
    .flatMap((resource) => oldestWith(resource, 'underWildcard', wildcard, context, MAX_COVERED))
    .sort(byAge)
    .flatMap((record) => [...take(listedBy(record, mentionsUnder(record).get(wildcard), context), MAX_COVERED)]),
);

function byAge(a: Publisher, b: Publisher): number {
  return isOlder(a, b) ? -1 : Number(isOlder(b, a));
}

function* listedBy(
  record: Publisher,
  mentions: readonly Mention[] | undefined,
  context: PublicNameContext,
): Generator<Publication> {
  for (const { publicName, set } of mentions ?? []) {
    if (!isRoute(record)) yield ofObject(record, publicName, set, context);
    else {
      for (const attachment of attachmentsFor(record, publicName.name, context))
        yield ofRoute(attachment, publicName, set, context);
    }
  }
}

function* inheritedFromListeners(name: string, context: PublicNameContext): Generator<Publication> {
  for (const gateway of oldestWith(gateways, 'publicName', name, context)) {
    for (const listener of gateway.listeners) {
      if (listener.hostname === name) yield* inherited(gateway, listener, context);
    }
  }
}

/** A route is asked once for each listener. */
const mentionsOfInheritor = memoize((_: PublicNameContext, route: Publisher) => mentionsOf(route));

function* inherited(gateway: GatewayRecord, listener: Listener, context: PublicNameContext): Generator<Publication> {
  if (listener.hostname === ANY_HOST) return;
  const wider = [ANY_HOST, ...wildcardsOver(listener.hostname)];
  for (const attachment of inheritorsOf(gateway, listener, context)) {
    const mentions = mentionsOfInheritor(context, attachment.route);
    const mention = mentions.get(wider.find((wildcard) => mentions.has(wildcard)) ?? ANY_HOST)?.[0];
    if (mention) yield ofRoute(attachment, fromListener(listener.hostname, mention.publicName), mention.set, context);
  }
}

/** The load balancer in front of the object, whether or not its names follow it. */
export function loadBalancerOf({ publisher, attachment, from }: Publication): LoadBalancer | undefined {
  if (attachment) return attachment.gateway?.loadBalancer;
  return from !== 'internal-hostname' ? publisher.loadBalancer : undefined;
}

/** A route's own `target` annotation counts for nothing: its Gateway's does, or else the Gateway's addresses. */
function ofRoute(
  attachment: Attachment,
  publicName: PublicName,
  set: RecordSet,
  { policy }: PublicNameContext,
): Publication {
  const { route, parent, gateway } = attachment;
  const stated = gateway?.recordSets.find((gatewaySet) => areReadTogether(gatewaySet, set))?.targets;
  return {
    name: publicName.name,
    field: publicName.field,
    from: publicName.from,
    publisher: route,
    set,
    published: set.published && gateway?.isForExternalDns !== false,
    targets: stated ?? gateway?.loadBalancer.targets ?? NO_TARGETS,
    stated: stated !== undefined,
    frontend: parent.frontend,
    horizon: horizonOf(policy, gateway?.loadBalancer.className ?? '', parent.frontend.name),
    attachment,
  };
}

function ofObject(
  publisher: Publisher,
  publicName: PublicName,
  set: RecordSet,
  { policy }: PublicNameContext,
): Publication {
  const { targets, frontend } =
    set.targets.size > 0
      ? { targets: set.targets, frontend: undefined }
      : (providerOf(publisher).destinationOf?.(publisher, publicName) ?? NO_DESTINATION);
  return {
    name: publicName.name,
    field: publicName.field,
    from: publicName.from,
    publisher,
    set,
    published: set.published,
    targets,
    stated: frontend === undefined && targets.size > 0,
    frontend,
    horizon: horizonOf(policy, publisher.loadBalancer?.className ?? ''),
  };
}
