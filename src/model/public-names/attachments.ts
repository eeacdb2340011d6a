// Which listeners of a Gateway take a route. external-dns waits for the route's `Accepted` condition, but a route
// that is being written has none yet, so this works out from both specs what the Gateway's controller will decide.
import { ANY_HOST, intersection } from '../../dns/wildcards.js';
import { type LabelSelector, selects } from '../../meta/selectors.js';
import { type NamespaceRecord, namespaces } from '../../resources/core/namespace.js';
import { type GatewayRecord, gateways, type Listener } from '../../resources/gateway/gateway.js';
import { listenerKey, type Parent, type RouteRecord, routes } from '../../resources/gateway/routes.js';
import { memoize } from '../memoize.js';
import { oldestWith, type PublicNameContext } from './publishers.js';

export interface Attachment {
  readonly route: RouteRecord;
  readonly parent: Parent;
  /** Undefined for a Gateway that does not exist yet, and for a ListenerSet, which is not read. */
  readonly gateway: GatewayRecord | undefined;
  readonly listeners: readonly Pick<Listener, 'hostname'>[];
}

/** A parent that can't be read is taken to accept the route as it is. */
const UNKNOWN_LISTENERS = [{ hostname: ANY_HOST }];

export const attachmentsOf = memoize((context: PublicNameContext, route: RouteRecord): readonly Attachment[] =>
  [...route.parents.values()].map((parent) => attach(route, parent, context)),
);

function attach(route: RouteRecord, parent: Parent, context: PublicNameContext): Attachment {
  const gateway = parent.kind === 'Gateway' ? context.cache.get(gateways, parent.namespace, parent.name) : undefined;
  const listeners = gateway?.listeners.filter((listener) => takes(listener, route, parent, context));
  return { route, parent, gateway, listeners: listeners ?? UNKNOWN_LISTENERS };
}

/** The names that one of the route's hostnames comes to on these listeners. */
export function hostnamesOn(listeners: Attachment['listeners'], hostname: string): string[] {
  const names = listeners.flatMap((listener) => intersection(listener.hostname, hostname) ?? []);
  return [...new Set(names)].filter((name) => name !== ANY_HOST);
}

/** The routes on a listener that have a wildcard or no hostname, and so may take the listener's. */
export function* inheritorsOf(
  gateway: GatewayRecord,
  listener: Listener,
  context: PublicNameContext,
): Generator<Attachment> {
  for (const resource of routes) {
    for (const sectionName of [listener.name, '']) {
      for (const route of oldestWith(resource, 'listener', listenerKey(gateway.key, sectionName), context)) {
        const parent = route.parents.get(gateway.key);
        if (parent && takes(listener, route, parent, context)) yield { route, parent, gateway, listeners: [listener] };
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

function allowsNamespace(listener: Listener, name: string, parent: Parent, { cache }: PublicNameContext): boolean {
  const { from, selector } = listener;
  if (from !== 'Selector') return from === 'All' || (from === 'Same' && name === parent.namespace);
  const namespace = cache.get(namespaces, '', name);
  // Labels that can't be read may match.
  return selector !== undefined && (!namespace || isSelected(selector, namespace));
}

// Each of a namespace's routes asks the same question, once for each of its names.
const answers = new WeakMap<LabelSelector, WeakMap<NamespaceRecord, boolean>>();

function isSelected(selector: LabelSelector, namespace: NamespaceRecord): boolean {
  const known = answers.get(selector) ?? new WeakMap<NamespaceRecord, boolean>();
  const answer =
    known.get(namespace) ?? selects(selector, { ...namespace.labels, 'kubernetes.io/metadata.name': namespace.name });
  answers.set(selector, known.set(namespace, answer));
  return answer;
}
