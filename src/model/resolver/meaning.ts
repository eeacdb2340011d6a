// Which Service a name was meant for, whether or not it resolves.
import { canonicalName } from '../../dns/names.js';
import { hasPublicSuffix } from '../../dns/public-suffixes.js';
import type { namespaces } from '../../resources/core/namespace.js';
import { services } from '../../resources/core/service.js';
import type { Context } from '../context.js';
import { hasNamespace } from './cluster-zone.js';
import { isSrvName, parseServiceName, type ServiceName } from './service-name.js';

export interface Meaning extends ServiceName {
  /** What the name ends in, where that should be `svc.DOMAIN` or nothing. */
  readonly wrongSuffix?: string;
}

type MeaningContext = Context<typeof services | typeof namespaces>;

/** Service meshes and multi-cluster systems answer for these themselves. */
const MESH_DOMAIN = /(^|\.)(clusterset\.local|supercluster\.local|global|mesh|consul|remote|skupper)$/;

/** Undefined for a name that may well be an outside one. `from` is the namespace in which it is used. */
export function meaningOf(name: string, from: string, context: MeaningContext): Meaning | undefined {
  const canonical = canonicalName(name);
  const { clusterDomain } = context.policy;
  if (isSrvName(canonical)) {
    const [port = '', protocol = '', ...rest] = canonical.split('.');
    const meaning = meaningOf(rest.join('.'), from, context);
    return meaning && { ...meaning, prefix: [port, protocol, ...meaning.prefix] };
  }
  const labels = canonical.split('.');
  const svc = labels.indexOf('svc', 2);
  if (svc >= 0) return withSvc(labels.slice(0, svc), labels.slice(svc + 1).join('.'), context);
  if (!canonical.endsWith(`.${clusterDomain}`)) return ofShortName(labels, from, context);
  const before = canonical.slice(0, -clusterDomain.length - 1).split('.');
  const lacksNamespace = before.at(-1) === 'svc';
  const meaning = ofShortName(lacksNamespace ? before.slice(0, -1) : before, from, context);
  if (!meaning || !exists(meaning, context)) return undefined;
  return { ...meaning, wrongSuffix: lacksNamespace ? `svc.${clusterDomain}` : clusterDomain };
}

function withSvc(labels: readonly string[], domain: string, context: MeaningContext): Meaning | undefined {
  const parts = parseServiceName(labels);
  if (!parts || domain === '' || domain === context.policy.clusterDomain) return parts;
  // Any other domain may be another cluster's. It is taken for a slip if it is the default, or the Service is here.
  const isSlip = domain === 'cluster.local' || (!MESH_DOMAIN.test(domain) && exists(parts, context));
  return isSlip ? { ...parts, wrongSuffix: `svc.${domain}` } : undefined;
}

/** `SERVICE`, `SERVICE.NAMESPACE`, `MEMBER.SERVICE` or `MEMBER.SERVICE.NAMESPACE`. */
function ofShortName(labels: readonly string[], from: string, context: MeaningContext): Meaning | undefined {
  const local = parseServiceName([...labels, from]);
  if (labels.length === 1) return local;
  const qualified = parseServiceName(labels);
  if (!local || !qualified || labels.length > 3) return undefined;
  if (exists(qualified, context)) return qualified;
  if (labels.length === 3 || hasPublicSuffix(labels.join('.')) || MESH_DOMAIN.test(qualified.namespace))
    return undefined;
  const isNamespace = qualified.namespace === from || hasNamespace(qualified.namespace, context);
  const parent = context.cache.get(services, from, local.service);
  if (parent && (parent.headless || !isNamespace)) return local;
  if (isNamespace) return qualified;
  // No namespace has that name, and a StatefulSet's pod comes first, as in `db-0.db`.
  return /-\d+$/.test(qualified.service) && !LOCAL_DOMAIN.test(local.service) ? local : undefined;
}

/** What the machines of a private network are commonly named under. */
const LOCAL_DOMAIN = /^(local|localdomain|lan|home|internal|corp|test)$/;

export function exists({ namespace, service }: ServiceName, { cache }: Context<typeof services>): boolean {
  return cache.get(services, namespace, service) !== undefined;
}
