// Who publishes a public name, and to where, as external-dns derives it from each kind.
import { take } from '../../collections/iterables.js';
import { areReadTogether, type PublicName, type RecordSet } from '../../dns/external-dns.js';
import { NO_TARGETS, type Targets, targetsFrom } from '../../dns/targets.js';
import { ANY_HOST, covers, wildcardsOver } from '../../dns/wildcards.js';
import { isOlder } from '../../meta/object.js';
import { horizonOf } from '../../policy/sections/public-names.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import { type GatewayRecord, gateways, type Listener } from '../../resources/gateway/gateway.js';
import { isRoute } from '../../resources/gateway/routes.js';
import type { LoadBalancer } from '../../resources/load-balancer.js';
import { memoize } from '../memoize.js';
import { type Attachment, attachmentsOf, hostnamesOn, inheritorsOf } from './attachments.js';
import {
  MAX_COMPARED,
  oldestWith,
  type PublicNameContext,
  type Publisher,
  publishers,
  type Request,
  requestsFor,
  requestsOf,
} from './publishers.js';

/** What receives a name's traffic. Two publications with the same one agree, even before it has an address. */
export interface Frontend {
  readonly kind: 'load balancer' | 'ingress class' | 'Gateway' | 'ListenerSet' | 'cluster IP' | 'Nodes' | 'pods';
  readonly name: string;
}

/** One name of one object. A route has one for each Gateway. */
export interface Publication extends PublicName {
  readonly publisher: Publisher;
  readonly set: RecordSet;
  /** Empty while they are unknown: before a load balancer has a status, or for a name that follows Nodes or pods. */
  readonly targets: Targets;
  /** The targets were written by hand, on the object or on its Gateway, and don't follow the frontend. */
  readonly stated: boolean;
  readonly frontend: Frontend | undefined;
  /** One of the policy's `horizons`, or empty. */
  readonly horizon: string;
  readonly attachment?: Attachment;
}

/** A Gateway publishes nothing itself, but gives its hostnames to routes. Only its own namespace's count as its doing. */
export function publicationsBy(record: Publisher | GatewayRecord, context: PublicNameContext): Publication[] {
  if (record.kind === 'Gateway') {
    return record.listeners.flatMap((listener, index) =>
      [...take(inherited(record, listener, context), MAX_COMPARED)]
        .filter(({ publisher }) => publisher.namespace === record.namespace)
        .map((publication) => ({ ...publication, field: `spec.listeners[${index}].hostname` })),
    );
  }
  if (!isRoute(record)) return requestsOf(record).map((request) => ofObject(record, request, context));
  return attachmentsOf(context, record).flatMap((attachment) =>
    requestsOf(record).flatMap((request) =>
      hostnamesOn(attachment.listeners, request.publicName.name).map((name) =>
        ofRoute(name, attachment, request, context),
      ),
    ),
  );
}

/** The oldest publications under a key of the `publicName` index, oldest first. */
export const publicationsOf = memoize((context: PublicNameContext, key: string): readonly Publication[] => {
  const listed = publishers.flatMap((resource) =>
    oldestWith(resource, 'publicName', key, context).flatMap((record) => listedBy(record, key, context)),
  );
  return [...listed, ...take(inheritedFromListeners(key, context), MAX_COMPARED)].sort(byAge);
});

function byAge({ publisher: a }: Publication, { publisher: b }: Publication): number {
  return Number(isOlder(b, a)) - Number(isOlder(a, b));
}

function listedBy(record: Publisher, key: string, context: PublicNameContext): Publication[] {
  const requests = requestsFor(record, key).slice(0, MAX_COMPARED);
  if (!isRoute(record)) return requests.map((request) => ofObject(record, request, context));
  return attachmentsOf(context, record).flatMap((attachment) =>
    requests
      .filter(({ publicName }) => attachment.listeners.some(({ hostname }) => covers(hostname, publicName.name)))
      .map((request) => ofRoute(request.publicName.name, attachment, request, context)),
  );
}

function* inheritedFromListeners(name: string, context: PublicNameContext): Generator<Publication> {
  for (const gateway of oldestWith(gateways, 'publicName', name, context)) {
    for (const listener of gateway.listeners) {
      if (listener.hostname === name) yield* inherited(gateway, listener, context);
    }
  }
}

function* inherited(gateway: GatewayRecord, listener: Listener, context: PublicNameContext): Generator<Publication> {
  if (listener.hostname === ANY_HOST) return;
  const wider = [ANY_HOST, ...wildcardsOver(listener.hostname)];
  for (const attachment of inheritorsOf(gateway, listener, context)) {
    const [request] = wider.flatMap((wildcard) => requestsFor(attachment.route, wildcard));
    if (request) yield ofRoute(listener.hostname, attachment, request, context);
  }
}

/** The load balancer in front of the object, whether or not its names follow it. */
export function loadBalancerOf({ publisher, attachment, from }: Publication): LoadBalancer | undefined {
  if (attachment) return attachment.gateway?.loadBalancer;
  return 'loadBalancer' in publisher && from !== 'internal-hostname' ? publisher.loadBalancer : undefined;
}

/** A route's own `target` annotation counts for nothing: its Gateway's does, or else the Gateway's addresses. */
function ofRoute(name: string, attachment: Attachment, request: Request, { policy }: PublicNameContext): Publication {
  const { route, parent, gateway } = attachment;
  const { publicName, set } = request;
  const stated = gateway?.recordSets.find((gatewaySet) => areReadTogether(gatewaySet, set))?.targets;
  const gatewayName = `${parent.namespace}/${parent.name}`;
  return {
    name,
    field: publicName.field,
    from: name === publicName.name ? publicName.from : 'listener',
    publisher: route,
    set,
    targets: stated ?? gateway?.loadBalancer.targets ?? NO_TARGETS,
    stated: stated !== undefined,
    frontend: { kind: parent.kind, name: gatewayName },
    horizon: horizonOf(policy, gateway?.loadBalancer.className ?? '', gatewayName),
    attachment,
  };
}

function ofObject(
  publisher: Exclude<Publisher, Attachment['route']>,
  { publicName, set }: Request,
  { policy }: PublicNameContext,
): Publication {
  const stated = set.targets.size > 0;
  const { targets, frontend } = ownDestination(publisher, publicName);
  const loadBalancer = publisher.kind === 'DNSEndpoint' ? undefined : publisher.loadBalancer;
  return {
    name: publicName.name,
    field: publicName.field,
    from: publicName.from,
    publisher,
    set,
    targets: stated ? set.targets : targets,
    stated,
    frontend: stated ? undefined : frontend,
    horizon: horizonOf(policy, loadBalancer?.className ?? ''),
  };
}

type Destination = Pick<Publication, 'targets' | 'frontend'>;

/** Where a name goes that has no stated targets. */
function ownDestination(publisher: Exclude<Publisher, Attachment['route']>, { from }: PublicName): Destination {
  switch (publisher.kind) {
    case 'DNSEndpoint':
      return { targets: NO_TARGETS, frontend: undefined };
    case 'Ingress':
      return {
        targets: publisher.loadBalancer.targets,
        frontend: { kind: 'ingress class', name: publisher.controller },
      };
    case 'Service':
      return serviceDestination(publisher, from === 'internal-hostname');
  }
}

function serviceDestination(service: ServiceRecord, isInternal: boolean): Destination {
  const { type, namespace, name, loadBalancer, externalTargets } = service;
  if (type === 'ExternalName') return { targets: externalTargets, frontend: undefined };
  if (type === 'NodePort') return { targets: NO_TARGETS, frontend: { kind: 'Nodes', name: '' } };
  if (service.headless) return { targets: NO_TARGETS, frontend: { kind: 'pods', name: namespace } };
  if (!loadBalancer || isInternal) {
    const frontend = { kind: 'cluster IP', name: `${namespace}/${name}` } as const;
    return { targets: targetsFrom(service.clusterIPs.slice(0, 1)), frontend };
  }
  return {
    targets: externalTargets.size > 0 ? externalTargets : loadBalancer.targets,
    frontend: { kind: 'load balancer', name: `${namespace}/${loadBalancer.sharingKey || name}` },
  };
}
