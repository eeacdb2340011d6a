// Where a Corefile sends a query.
import { isIPv6 } from '../../dns/address.js';
import { chainOf, isStockPlugin } from './catalog.js';
import type { Place } from './diagnostic.js';
import { applyAcl } from './plugins/acl.js';
import { type Forward, forwards } from './plugins/forward.js';
import { lookUpAddress, lookUpHost } from './plugins/hosts.js';
import type { Kubernetes } from './plugins/kubernetes.js';
import { replaceName } from './plugins/rewrite.js';
import type { Corefile, Server } from './server.js';
import { Release } from './version.js';
import { addressOfReverseName, fqdn, isDomainName, matchZone, ROOT } from './zones.js';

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

/** The plugin that answers. Names and zones are in lower case, with the final dot. */
export type Handler = { readonly place: Place } & (
  | {
      readonly kind: 'kubernetes';
      readonly zone: string;
      readonly options: Kubernetes;
      /** Who gets the query if the cluster has no such name. Without `fallthrough`, the answer is NXDOMAIN. */
      readonly next: Handler | undefined;
    }
  /** Addresses of the family asked for, which may be none, or names for a PTR. */
  | { readonly kind: 'hosts'; readonly answers: readonly string[] }
  /** The answers are Go templates, as written. */
  | { readonly kind: 'template'; readonly rcode: string; readonly answers: readonly string[] }
  | { readonly kind: 'forward'; readonly forward: Forward }
  /** A plugin whose data dnsguard does not read, such as `file`, or whose arguments it can't. */
  | { readonly kind: 'unknown'; readonly plugin: string }
  /** Nothing answers. `by` is the plugin that ends the query, or `server` if no plugin takes it. */
  | { readonly kind: 'none'; readonly by: 'acl' | 'rewrite' | 'template' | 'hosts' | 'server' }
);

export interface AppliedRewrite {
  readonly place: Place;
  readonly from: string;
  readonly to: string;
  /** Without this, the answer's records carry the new name, and glibc's resolver discards them. */
  readonly restoresAnswer: boolean;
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
  /** The plugins that it passed on its way. */
  readonly passed: readonly string[];
  /** What may change the outcome and could not be taken into account. With none, the route is certain. */
  readonly doubts: readonly Doubt[];
}

export interface Doubt {
  readonly place: Place;
  readonly about: 'import' | 'zone' | 'view' | 'plugin' | 'acl' | 'hosts file';
}

export function routeQuery(corefile: Corefile, query: Query): Route {
  const name = fqdn(query.name);
  const { server, zone, views } = findServer(corefile, name, query);
  const doubts: Doubt[] = [
    ...corefile.unread.map(({ place }): Doubt => ({ place, about: 'import' })),
    ...corefile.unknownKeys.map((place): Doubt => ({ place, about: 'zone' })),
    ...views.map((place): Doubt => ({ place, about: 'view' })),
  ];
  const walk: Walk = { name, type: query.type, clients: query.clients ?? [], rewrites: [], passed: [], doubts };
  const chain = chainOf(new Release(corefile.version));
  for (const place of server?.unknown ?? []) if (!isStockPlugin(place.text)) doubts.push({ place, about: 'plugin' });
  const handler: Handler = server
    ? pass(chain, server, walk)
    : { kind: 'none', by: 'server', place: corefile.servers[0]?.place ?? { file: corefile.path, line: 1 } };
  return {
    server,
    zone,
    rewrites: walk.rewrites,
    name: walk.name,
    type: walk.type,
    handler,
    passed: walk.passed,
    doubts,
  };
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

/** A query on its way down the chain. */
interface Walk {
  name: string;
  type: string;
  readonly clients: readonly string[];
  readonly rewrites: AppliedRewrite[];
  readonly passed: string[];
  readonly doubts: Doubt[];
}

function pass(chain: readonly string[], server: Server, walk: Walk): Handler {
  for (const [index, plugin] of chain.entries()) {
    const unknown = server.unknown.find(({ text }) => text === plugin);
    if (unknown) return { kind: 'unknown', plugin, place: unknown };
    const { kubernetes } = server.plugins;
    const zone = plugin === 'kubernetes' ? matchZone(walk.name, kubernetes?.zones ?? []) : undefined;
    if (kubernetes && zone !== undefined) {
      const next = fallsThrough(kubernetes, walk) ? pass(chain.slice(index + 1), server, walk) : undefined;
      return { kind: 'kubernetes', place: kubernetes.place, zone, options: kubernetes, next };
    }
    const handler = (STEPS.get(plugin) ?? backend)(server, walk, plugin);
    if (handler) return handler;
    walk.passed.push(plugin);
  }
  return { kind: 'none', by: 'server', place: server.place };
}

/** Answers the query, or returns undefined to pass it on. */
type Step = (server: Server, walk: Walk, plugin: string) => Handler | undefined;

function fallsThrough({ fallthrough }: { fallthrough: readonly string[] }, { name }: Walk): boolean {
  return matchZone(name, fallthrough) !== undefined;
}

const acl: Step = ({ plugins }, walk) => {
  const verdict = applyAcl(plugins.acl ?? [], walk);
  const place = plugins.acl?.find(({ policies }) => policies.length > 0)?.policies[0]?.place;
  if (verdict === 'depends' && place) walk.doubts.push({ place, about: 'acl' });
  return typeof verdict === 'object' ? { kind: 'none', by: 'acl', place: verdict.place } : undefined;
};

const rewrite: Step = ({ plugins }, walk) => {
  for (const rule of plugins.rewrite ?? []) {
    if (rule.field === 'name') {
      const to = replaceName(rule.match, walk.name, rule.to);
      if (to === undefined) continue;
      if (!isDomainName(to)) return { kind: 'none', by: 'rewrite', place: rule.place };
      walk.rewrites.push({ place: rule.place, from: walk.name, to, restoresAnswer: rule.restoresAnswer });
      walk.name = to;
    } else if (rule.field === 'type') {
      if (rule.from !== walk.type) continue;
      walk.type = rule.to;
    } else if (rule.match && replaceName(rule.match, walk.name, '') === undefined) {
      continue;
    }
    if (rule.stops) break;
  }
  return undefined;
};

const template: Step = ({ plugins }, walk) => {
  for (const { place, zones, patterns, rcode, answers, ...rule } of plugins.template ?? []) {
    const isAsked = ['IN', 'ANY'].includes(rule.class) && [walk.type, 'ANY'].includes(rule.type);
    if (!isAsked || matchZone(walk.name, zones) === undefined) continue;
    const matches = patterns.length === 0 || patterns.some((pattern) => pattern.matcher(walk.name).find());
    if (matches) return { kind: 'template', place, rcode, answers };
    if (!fallsThrough(rule, walk)) return { kind: 'none', by: 'template', place };
  }
  return undefined;
};

const hosts: Step = ({ plugins: { hosts: plugin } }, walk) => {
  if (!plugin) return undefined;
  const { place } = plugin;
  const isPtr = walk.type === 'PTR';
  if (!isPtr && matchZone(walk.name, plugin.zones) === undefined) return undefined;
  const found = isPtr ? lookUpAddress(plugin, addressOfReverseName(walk.name) ?? '') : lookUpHost(plugin, walk.name);
  if (found.length > 0) {
    const answers = isPtr ? found : found.filter((address) => walk.type === (isIPv6(address) ? 'AAAA' : 'A'));
    return { kind: 'hosts', place, answers };
  }
  if (plugin.hasUnknownFile) walk.doubts.push({ place, about: 'hosts file' });
  // A PTR that it lacks goes on whether or not it falls through.
  return isPtr || fallsThrough(plugin, walk) ? undefined : { kind: 'none', by: 'hosts', place };
};

const forward: Step = ({ plugins }, { name }) => {
  const found = plugins.forward?.find((candidate) => forwards(candidate, name));
  return found && { kind: 'forward', place: found.place, forward: found };
};

const backend: Step = ({ plugins }, walk, plugin) => {
  const found = plugins.backends?.find(
    (other) => other.plugin === plugin && matchZone(walk.name, other.zones) !== undefined,
  );
  if (!found) return undefined;
  if (!fallsThrough(found, walk)) return { kind: 'unknown', plugin, place: found.place };
  walk.doubts.push({ place: found.place, about: 'plugin' });
  return undefined;
};

const STEPS = new Map(Object.entries({ acl, rewrite, template, hosts, forward }));
