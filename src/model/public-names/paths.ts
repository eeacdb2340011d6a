// Objects that ask one controller or Gateway for the same requests.
import { ANY_HOST } from '../../dns/wildcards.js';
import { isSameObject } from '../../meta/object.js';
import {
  grpcRoutes,
  httpRoutes,
  isRoute,
  type RouteRecord,
  routePathKey,
  tlsRoutes,
} from '../../resources/gateway/routes.js';
import { pathKey, type ServedPath } from '../../resources/http-paths.js';
import type { Controller, Frontend, Publisher } from '../../resources/public-names.js';
import { type Attachment, attachmentsOf, hostnamesOn } from './attachments.js';
import { oldestWith, type PublicNameContext, resourceOf } from './publishers.js';

export interface SharedPath {
  readonly host: string;
  readonly path: ServedPath;
  /** The controller or the Gateway, in words. */
  readonly on: string;
  readonly other: Publisher;
}

type Counts = (other: Publisher, host: string) => boolean;

/** Each path that another object serves too, with the oldest of them that counts. */
export function sharedPaths(record: Publisher, counts: Counts, context: PublicNameContext): SharedPath[] {
  if (record.acmeSolver) return [];
  const isRival: Counts = (other, host) => !other.acmeSolver && !isSameObject(other, record) && counts(other, host);
  if (record.controller) return sharedOnController(record, record.controller, isRival, context);
  if (!isRoute(record)) return [];
  return attachmentsOf(context, record).flatMap((attachment) => sharedByRoute(attachment, isRival, context));
}

export function describeFrontend({ kind, name }: Frontend): string {
  if (kind === 'Nodes') return 'the Nodes';
  if (kind === 'load balancer' || kind === 'cluster IP' || kind === 'pods') return `its ${kind}`;
  return name === '' ? `the default ${kind}` : `${kind} ${name}`;
}

function sharedOnController(
  record: Publisher,
  own: Controller,
  counts: Counts,
  context: PublicNameContext,
): SharedPath[] {
  // An object that names no controller gets the default one, which is most likely the other's.
  const isServedWith = ({ controller }: Publisher): boolean =>
    controller?.name === own.name || controller?.name === '' || own.name === '';
  return own.paths.flatMap((path) => {
    const { host } = path;
    const others = oldestWith(resourceOf(record), 'path', pathKey(host, path), context);
    const other = others.find((one) => isServedWith(one) && counts(one, host));
    return other ? { host, path, other, on: describeFrontend(own.name === '' ? (other.controller ?? own) : own) } : [];
  });
}

function sharedByRoute(attachment: Attachment, counts: Counts, context: PublicNameContext): SharedPath[] {
  const { route, parent, listeners } = attachment;
  const resources = route.kind === 'TLSRoute' ? [tlsRoutes] : [httpRoutes, grpcRoutes];
  const own = new Set(listeners);
  const sharedListeners = (other: RouteRecord): Attachment['listeners'] =>
    attachmentsOf(context, other)
      .find((one) => one.parent.key === parent.key)
      ?.listeners.filter((listener) => own.has(listener)) ?? [];
  const serving = (host: string, path: ServedPath): RouteRecord[] =>
    resources.flatMap((resource) => oldestWith(resource, 'path', routePathKey(parent, host, path), context));

  return route.hostnames.flatMap((hostname) => {
    // A route without hostnames serves its listener's, which one that names it would take.
    const namesListener = hostname !== ANY_HOST && listeners.some((listener) => listener.hostname === hostname);
    return route.paths.flatMap((path) => {
      for (const other of [...serving(hostname, path), ...(namesListener ? serving(ANY_HOST, path) : [])]) {
        const isInherited = hostname !== ANY_HOST && other.hostnames[0] === ANY_HOST;
        const shared = sharedListeners(other).filter((listener) => !isInherited || listener.hostname === hostname);
        const [host] = hostnamesOn(shared, hostname);
        if (host !== undefined && counts(other, host)) return { host, path, other, on: parent.key };
      }
      return [];
    });
  });
}
