// Ingresses and routes that ask one controller or Gateway for the same requests.
import { ANY_HOST } from '../../dns/wildcards.js';
import { isSameObject } from '../../meta/object.js';
import { grpcRoutes, httpRoutes, type RouteRecord, routePathKey, tlsRoutes } from '../../resources/gateway/routes.js';
import { pathKey, type ServedPath } from '../../resources/http-paths.js';
import { ingresses, type IngressRecord } from '../../resources/networking/ingress.js';
import { type Attachment, attachmentsOf, hostnamesOn } from './attachments.js';
import { oldestWith, type PublicNameContext } from './publishers.js';

export interface SharedPath {
  readonly host: string;
  readonly path: ServedPath;
  /** The ingress class or the Gateway, in words. */
  readonly on: string;
  readonly other: IngressRecord | RouteRecord;
}

type Counts = (other: IngressRecord | RouteRecord, host: string) => boolean;

/** Each path that another object serves too, with the oldest of them that counts. */
export function sharedPaths(
  record: IngressRecord | RouteRecord,
  counts: Counts,
  context: PublicNameContext,
): SharedPath[] {
  if (record.acmeSolver) return [];
  const isRival: Counts = (other, host) => !other.acmeSolver && !isSameObject(other, record) && counts(other, host);
  return record.kind === 'Ingress'
    ? sharedByIngress(record, isRival, context)
    : attachmentsOf(context, record).flatMap((attachment) => sharedByRoute(attachment, isRival, context));
}

function sharedByIngress(ingress: IngressRecord, counts: Counts, context: PublicNameContext): SharedPath[] {
  // An Ingress without a class gets the default one, which is most likely the other's.
  const isServedWith = ({ controller }: IngressRecord): boolean =>
    controller === ingress.controller || controller === '' || ingress.controller === '';
  return ingress.paths.flatMap((path) => {
    const { host } = path;
    const others = oldestWith(ingresses, 'path', pathKey(host, path), context);
    const other = others.find((one) => isServedWith(one) && counts(one, host));
    const className = ingress.controller || other?.controller;
    return other
      ? { host, path, other, on: className ? `ingress class ${className}` : 'the default ingress class' }
      : [];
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
