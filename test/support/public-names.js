// Builders for Ingresses, Gateways and routes. `path` is `namespace/name`. `at` is the addresses or hostnames of a status.
import { isIP } from 'node:net';

const GATEWAY_API = 'gateway.networking.k8s.io/v1';

/** Annotation keys without a slash get the prefix of external-dns. */
function metadata(path, annotations = {}, labels = undefined) {
  const [namespace, name] = path.split('/');
  const prefixed = Object.entries(annotations).map(([key, value]) => [
    key.includes('/') ? key : `external-dns.kubernetes.io/${key}`,
    value,
  ]);
  return { namespace, name, annotations: Object.fromEntries(prefixed), labels };
}

export const statusAt = (at) => ({
  loadBalancer: { ingress: [at].flat().map((one) => (isIP(one) ? { ip: one } : { hostname: one })) },
});

/** Each of `urls` is `host` or `host/path`. */
export function ingress(path, urls, { className = 'public', tls, at, annotations, labels } = {}) {
  const backend = { service: { name: 'web', port: { number: 80 } } };
  const rules = [urls].flat().map((url) => {
    const [host, ...rest] = url.split('/');
    return { host, http: { paths: [{ path: `/${rest.join('/')}`, pathType: 'Prefix', backend }] } };
  });
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: metadata(path, annotations, labels),
    spec: { ingressClassName: className, rules, ...(tls && { tls: [{ hosts: tls }] }) },
    ...(at && { status: statusAt(at) }),
  };
}

/** Each listener takes HTTP routes from all namespaces, unless it says otherwise. */
export function gateway(
  path,
  listeners = [{}],
  { className = 'public', at, annotations, apiVersion = GATEWAY_API } = {},
) {
  const defaults = { protocol: 'HTTP', port: 80, allowedRoutes: { namespaces: { from: 'All' } } };
  return {
    apiVersion,
    kind: 'Gateway',
    metadata: metadata(path, annotations),
    spec: {
      gatewayClassName: className,
      listeners: listeners.map((listener, index) => ({ name: `l${index}`, ...defaults, ...listener })),
    },
    ...(at && { status: { addresses: [at].flat().map((value) => ({ value })) } }),
  };
}

/** Each of `parents` is `namespace/name`, `namespace/name/sectionName`, or a whole reference. */
export function route(path, parents, hostnames, options = {}) {
  const { kind = 'HTTPRoute', apiVersion = GATEWAY_API, matches, rules, annotations, labels } = options;
  const parentRefs = [parents].flat().map((parent) => {
    if (typeof parent !== 'string') return parent;
    const [namespace, name, sectionName] = parent.split('/');
    return { namespace, name, sectionName };
  });
  return {
    apiVersion,
    kind,
    metadata: metadata(path, annotations, labels),
    spec: {
      parentRefs,
      hostnames: [hostnames].flat(),
      rules: rules ?? [{ matches, backendRefs: [{ name: 'web', port: 80 }] }],
    },
  };
}

/** `url` is `host` or `host/path`. `router` has admitted it, and `at` is that one's canonical hostname. */
export function openshiftRoute(path, url, { at, router = at && 'default', annotations, ...spec } = {}) {
  const [host, ...rest] = url.split('/');
  const conditions = [{ type: 'Admitted', status: 'True' }];
  return {
    apiVersion: 'route.openshift.io/v1',
    kind: 'Route',
    metadata: metadata(path, annotations),
    spec: { host, path: `/${rest.join('/')}`, to: { kind: 'Service', name: 'web' }, ...spec },
    ...(router && { status: { ingress: [{ host, routerName: router, routerCanonicalHostname: at, conditions }] } }),
  };
}

export const prefixes = (...paths) => paths.map((value) => ({ path: { type: 'PathPrefix', value } }));
