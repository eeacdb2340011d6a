// Where a Corefile sends a query.
import { chainOf, isStockPlugin } from './catalog.js';
import type { Place } from './diagnostic.js';
import { type AppliedRewrite, type Doubt, type NoHandler, noHandler, type Request } from './request.js';
import type { Corefile, Handler, Server } from './server.js';
import { Release } from './version.js';
import { fqdn, ROOT } from './zones.js';

export interface Query {
  /** In any case, with or without the final dot. */
  readonly name: string;
  /** A, AAAA, PTR and so on. */
  readonly type: string;
  /** The port that it arrives on. 53 if left out. */
  readonly port?: number;
  /** The addresses that it may come from. Only `acl` looks at them. */
  readonly clients?: readonly string[];
  /** Leaves out the server blocks that don't listen where it arrives. */
  readonly reaches?: (server: Server) => boolean;
}

export interface Route {
  /** Undefined if no server block takes the name, which is then refused. */
  readonly server: Server | undefined;
  readonly zone: string | undefined;
  readonly rewrites: readonly AppliedRewrite[];
  /** The question as the handler gets it. */
  readonly name: string;
  readonly type: string;
  readonly handler: Handler;
  /** What may change the outcome and could not be taken into account. With none, the route is certain. */
  readonly doubts: readonly Doubt[];
}

export function routeQuery(corefile: Corefile, query: Query): Route {
  const name = fqdn(query.name);
  const { server, zone, views } = findServer(corefile, name, query);
  const doubts: Doubt[] = [
    ...corefile.unread.map(({ place }): Doubt => ({ place, about: 'import' })),
    ...corefile.unknownKeys.map((place): Doubt => ({ place, about: 'zone' })),
    ...views.map((place): Doubt => ({ place, about: 'view' })),
  ];
  for (const place of server?.unknown ?? []) if (!isStockPlugin(place.text)) doubts.push({ place, about: 'plugin' });
  const request: Request = { name, type: query.type, clients: query.clients ?? [], rewrites: [], doubts };
  const handler = server
    ? serve(chainOf(new Release(corefile.version)), server, request)
    : unanswered(corefile.servers[0]?.place ?? { file: corefile.path, line: 1 });
  return { server, zone, rewrites: request.rewrites, name: request.name, type: request.type, handler, doubts };
}

/** The block with the longest zone that holds the name. A block with a `view` takes only some clients' queries. */
function findServer(
  { byZone }: Corefile,
  name: string,
  { port = 53, reaches }: Query,
): { server?: Server; zone?: string; views: Place[] } {
  const views: Place[] = [];
  let first: { server: Server; zone: string } | undefined;
  for (let start = 0; start >= 0; start = name.indexOf('.', start) + 1 || -1) {
    for (const { server, zone, scheme, port: served } of byZone.get(name.slice(start) || ROOT) ?? []) {
      if (scheme !== 'dns' || served !== port || reaches?.(server) === false) continue;
      const view = server.plugins.view ?? server.unknown.find(({ text }) => text === 'view');
      if (!view) return { server, zone, views };
      first ??= { server, zone };
      views.push(view);
    }
  }
  return { ...first, views };
}

function serve(chain: readonly string[], server: Server, request: Request): Handler {
  for (const [index, plugin] of chain.entries()) {
    const unknown = server.unknown.find(({ text }) => text === plugin);
    if (unknown) return { kind: 'unknown', plugin, place: unknown };
    const handler = server.serve.get(plugin)?.(request, () => serve(chain.slice(index + 1), server, request));
    if (handler) return handler;
  }
  return unanswered(server.place);
}

export function unanswered(place: Place): NoHandler {
  return noHandler('server', place, 'no plugin takes them', 'Add `forward . /etc/resolv.conf`.');
}
