// Clusters in which every route meets every other. `objects(n)` is the whole cluster, at each of two `sizes`.
import { gateway, ingress, prefixes, route } from '../../test/support/public-names.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
// Gateway API allows a route 32 parents and 16 hostnames, and a Gateway 64 listeners.
const PARENTS = times(32, (index) => `edge/gw-${index}`);
const HOSTNAMES = times(16, (index) => `h${index}.example.com`);

const gateways = (listeners, listener) =>
  PARENTS.map((path, at) =>
    gateway(
      path,
      times(listeners, (index) => listener(at, index)),
      { at: `203.0.113.${at + 1}` },
    ),
  );
const ownHostname = (at, index) => ({ hostname: `h${index}.gw-${at}.example.com` });
const sharedBy = (count) => (at, index) => ownHostname(Math.floor(at / count), index);
const anyHostname = (_, index) => ({ port: index + 1 });
const forOneTeam = (at, index) => ({
  ...ownHostname(at, index),
  allowedRoutes: { namespaces: { from: 'Selector', selector: { matchLabels: { team: `team-${index}` } } } },
});
const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { team: name } } });

const inOneNamespace = (hostnames) => (index) => route(`tenant/r-${index}`, PARENTS, hostnames);
const inOwnNamespace = (hostnames) => (index) => route(`team-${index}/r`, PARENTS, hostnames);
const onOwnPath = (index) => route(`team-${index}/r`, PARENTS, [], { matches: prefixes(`/${index}`) });

const SHAPES = [
  ["that take their listeners' hostnames", ownHostname, inOneNamespace([])],
  ['of many namespaces, with one wildcard', ownHostname, inOwnNamespace('*.example.com')],
  ['on Gateways that all have the same hostnames', sharedBy(32), onOwnPath],
  ['on pairs of Gateways with the same hostnames', sharedBy(2), inOneNamespace('*.example.com')],
  ['with the same hostnames of their own', anyHostname, inOneNamespace(HOSTNAMES)],
  // A path is compared with its 64 oldest routes, and here none is a rival. Up to that many, each adds to the work.
  ['of many namespaces, each of which one listener selects', forOneTeam, inOwnNamespace([]), [64, 640]],
];

export default [
  ...SHAPES.flatMap(([name, listener, routeAt, sizes = [6, 60]]) => {
    const objects = (routes, listeners) => [
      ...times(routes, (index) => namespace(`team-${index}`)),
      ...gateways(listeners, listener),
      ...times(routes, routeAt),
    ];
    return [
      { name: `routes ${name}`, objects: (n) => objects(n, 64), sizes },
      { name: `the listeners of routes ${name}`, objects: (n) => objects(64, n), sizes: [6, 60] },
    ];
  }),
  {
    name: 'Ingresses under the wildcards of as many other namespaces',
    objects: (n) => [
      ...times(n, (index) => ingress(`team-${index}/site`, `h${index}.example.com`)),
      ...times(n, (index) => ingress(`other-${index}/all`, '*.example.com')),
    ],
    sizes: [200, 2000],
  },
];
