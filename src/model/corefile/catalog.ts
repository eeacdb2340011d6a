// The plugins of CoreDNS's own builds, from plugin.cfg.
import type { Lifetime, Release } from './version.js';

const ALWAYS =
  'any auto autopath bind cache cancel chaos debug dnssec dnstap erratic errors etcd file forward grpc health hosts ' +
  'k8s_external kubernetes loadbalance log loop metadata nsid on pprof prometheus ready reload rewrite root route53 ' +
  'secondary template tls trace whoami';

const LIFETIMES = new Map<string, Lifetime>([
  ...ALWAYS.split(' ').map((name): [string, Lifetime] => [name, {}]),
  ['federation', { until: '1.7.0' }],
  ['azure', { since: '1.6.2' }],
  ['clouddns', { since: '1.6.3' }],
  ['sign', { since: '1.6.3' }],
  ['acl', { since: '1.6.4' }],
  ['transfer', { since: '1.6.5' }],
  ['bufsize', { since: '1.6.6' }],
  ['dns64', { since: '1.7.0' }],
  ['local', { since: '1.8.1' }],
  ['minimal', { since: '1.8.4' }],
  ['geoip', { since: '1.8.5' }],
  ['header', { since: '1.8.5' }],
  ['tsig', { since: '1.9.4' }],
  ['view', { since: '1.10.0' }],
  ['timeouts', { since: '1.10.1' }],
  ['multisocket', { since: '1.12.0' }],
  ['quic', { since: '1.12.2' }],
  ['nomad', { since: '1.13.0' }],
  ['grpc_server', { since: '1.14.0' }],
  ['https', { since: '1.14.0' }],
  ['https3', { since: '1.14.0' }],
  ['proxyproto', { since: '1.14.3' }],
  ['shed', { since: '1.14.7' }],
]);

export const STOCK_PLUGINS: readonly string[] = [...LIFETIMES.keys()];

export function isStockPlugin(name: string): boolean {
  return LIFETIMES.has(name);
}

export function lifetimeOf(name: string): Lifetime | undefined {
  return LIFETIMES.get(name);
}

const AFTER_REWRITE = (
  'template hosts route53 azure clouddns k8s_external kubernetes file auto secondary etcd loop forward grpc erratic ' +
  'whoami nomad'
).split(' ');
const ACL_FIRST = ['acl', 'rewrite', ...AFTER_REWRITE];
const REWRITE_FIRST = ['rewrite', 'acl', ...AFTER_REWRITE];

/**
 * The plugins that answer, refuse or change a query, in the order in which they get it. The order of the lines in a
 * server block plays no part. The other plugins pass every query on.
 */
export function chainOf(release: Release): readonly string[] {
  return release.since('1.14.2') ? REWRITE_FIRST : ACL_FIRST;
}
