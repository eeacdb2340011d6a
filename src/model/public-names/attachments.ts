// Which listeners of a Gateway take a route. external-dns waits for the route's `Accepted` condition, but a route
// that is being written has none yet, so this works out from both specs what the Gateway's controller will decide.
import { ANY_HOST, covers, intersection } from '../../dns/wildcards.js';
import { type LabelSelector, selects } from '../../meta/selectors.js';
import { namespaces } from '../../resources/core/namespace.js';
import { type GatewayRecord, gateways, type Listener } from '../../resources/gateway/gateway.js';
import { listenerKey, type Parent, type RouteRecord, routes } from '../../resources/gateway/routes.js';
import { memoize } from '../memoize.js';
import { namespaceLabels } from '../pods.js';
import { oldestWith, type PublicNameContext } from './publishers.js';

export interface Attachment {
  readonly route: RouteRecord;
  readonly parent: Parent;
  /** Undefined for a Gateway that does not exist yet, and for a ListenerSet, which is not read. */
  readonly gateway: GatewayRecord | undefined;
  readonly listeners: readonly Listener[];
}

/** A parent that can't be read is taken to accept the route as it is. */
const UNKNOWN_LISTENERS: readonly Listener[] = [
  { name: '', hostname: ANY_HOST, port: 0, kinds: [], from: 'All', selector: undefined },
];

export const attachmentsOf = memoize((context: PublicNameContext, route: RouteRecord): readonly Attachment[] =>
  [...route.parents.values()].map((parent) => {
    const gateway = gatewayOf(parent, context);
    const listeners = gateway?.listeners.filter((listener) => takes(listener, route, parent, context));
    return { route, parent, gateway, listeners: listeners ?? UNKNOWN_LISTENERS };
  }),
);

/** The route's attachments for one name, each with the first listener that takes it. It spares work on all the others. */
export function* attachmentsFor(route: RouteRecord, name: string, context: PublicNameContext): Generator<Attachment> {
  for (const parent of route.parents.values()) {
    const gateway = gatewayOf(parent, context);
    const listener =
      gateway && listenersCovering(context, name, gateway).find((one) => takes(one, route, parent, context));
    if (listener || !gateway) yield { route, parent, gateway, listeners: listener ? [listener] : UNKNOWN_LISTENERS };
  }
}

const listenersCovering = memoize((_: PublicNameContext, name: string, { listeners }: GatewayRecord) =>
  listeners.filter(({ hostname }) => covers(hostname, name)),
);

/** Those of an attachment's listeners that take another route too. */
export const sharedListeners = memoize(
  (
    context: PublicNameContext,
    { parent: { key }, gateway, listeners }: Attachment,
    other: RouteRecord,
  ): readonly Listener[] => {
    const parent = other.parents.get(key);
    if (!parent) return [];
    return gateway ? listeners.filter((listener) => takes(listener, other, parent, context)) : listeners;
  },
);

function gatewayOf({ kind, namespace, name }: Parent, { cache }: PublicNameContext): GatewayRecord | undefined {
  return kind === 'Gateway' ? cache.get(gateways, namespace, name) : undefined;
}

/** The first name that one of a route's hostnames comes to on these listeners. */
export function hostnameOn(listeners: readonly Listener[], hostname: string): string | undefined {
  for (const listener of listeners) {
    const name = intersection(listener.hostname, hostname);
    if (name !== undefined && name !== ANY_HOST) return name;
  }
  return undefined;
}

/** The routes on a listener that have a wildcard or no hostname, and so may take the listener's. */
export function* inheritorsOf(
  gateway: GatewayRecord,
  listener: Listener,
  context: PublicNameContext,
): Generator<Attachment> {
  const listeners = [listener];
  const keys = [listener.name, ''].map((sectionName) => listenerKey(gateway.key, sectionName));
  for (const resource of routes) {
    for (const key of keys) {
      for (const route of oldestWith(resource, 'listener', key, context)) {
        const parent = route.parents.get(gateway.key);
        if (parent && takes(listener, route, parent, context)) yield { route, parent, gateway, listeners };
      }
    }
  }
}

function takes(listener: Listener, route: RouteRecord, parent: Parent, context: PublicNameContext): boolean {
  return (
    listener.kinds.includes(route.kind) &&
    parent.sections.some(
      ({ sectionName, port }) => (!sectionName || sectionName === listener.name) && (!port || port === listener.port),
    ) &&
    allowsNamespace(listener, route.namespace, parent, context)
  );
}

function allowsNamespace(listener: Listener, name: string, parent: Parent, context: PublicNameContext): boolean {
  const { from, selector } = listener;
  if (from !== 'Selector') return from === 'All' || (from === 'Same' && name === parent.namespace);
  return selector !== undefined && isSelectedBy(context, name, selector);
}

/** Each of a namespace's routes asks the same question, once for each of its names. */
const isSelectedBy = memoize(({ cache }: PublicNameContext, name: string, selector: LabelSelector): boolean =>
  // Labels that can't be read may match.
  cache.get(namespaces, '', name) ? selects(selector, namespaceLabels(cache, name)) : true,
);
