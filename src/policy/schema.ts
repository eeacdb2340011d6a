import { kinds } from '../resources/index.js';
import { MODES, type Settings } from './settings.js';

type Schema = Readonly<Record<string, unknown>>;

/** The ids that a policy may mention. They come from the layers above, which register them. */
export interface KnownIds {
  readonly rules: readonly string[];
  readonly mutations: readonly string[];
}

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';

// In this schema a `title` completes the sentence "must be ...".
const matching = (title: string, pattern: string): Schema => ({ type: 'string', title, pattern });
const list = (items: Schema): Schema => ({ type: 'array', items });
const some = (items: Schema): Schema => ({ ...list(items), minItems: 1 });
const mapping = (properties: Record<string, Schema>, ...required: string[]): Schema => ({
  type: 'object',
  properties,
  additionalProperties: false,
  ...(required.length > 0 && { required }),
});
const oneFor = (keys: readonly string[], value: Schema): Schema =>
  mapping(Object.fromEntries(keys.map((key) => [key, value])));
const requiring = (...keys: string[]): Schema[] => keys.map((key) => ({ required: [key] }));

const flag = { type: 'boolean' };
const text = matching('some text', '\\S');
const label = matching('a lower-case DNS label', `^${LABEL}$`);
const domain = matching('a lower-case domain name without a final dot', `^${LABEL}(\\.${LABEL})*$`);
const san = matching(
  'a lower-case name without a final dot, or an IP address',
  `^((\\*\\.)?(${LABEL}\\.)*(${LABEL}|\\{clusterDomain\\})|[0-9a-f:]+)$`,
);
const namespaces = some(matching('a namespace name, in which * matches anything', '^[-a-z0-9*]+$'));
const cidr = { type: 'string', title: 'an IP address or a CIDR range', format: 'cidr' };
const address = { type: 'string', title: 'an IP address', format: 'address' };
const justified = { reason: text, expires: { type: 'string', title: 'a date such as 2030-01-31', format: 'date' } };
// Helm reads an unquoted `off` as false.
const mode = { enum: [...MODES, false] };

const selector = mapping({
  matchLabels: { type: 'object', additionalProperties: { type: 'string' } },
  matchExpressions: list(
    mapping(
      { key: text, operator: { enum: ['In', 'NotIn', 'Exists', 'DoesNotExist'] }, values: list({ type: 'string' }) },
      'key',
      'operator',
    ),
  ),
});

const grant = {
  ...mapping(
    {
      cidrs: some(cidr),
      pods: mapping({ namespace: label, selector }, 'namespace'),
      namespaces,
      users: some(text),
      hostnames: flag,
      ...justified,
    },
    'namespaces',
    'reason',
  ),
  title: 'a grant of either cidrs or pods',
  oneOf: requiring('cidrs', 'pods'),
};

const annotationEntry = mapping(
  {
    match: mapping({
      namespaces,
      selector,
      types: some({ enum: ['ClusterIP', 'NodePort', 'LoadBalancer', 'ExternalName'] }),
      headless: flag,
    }),
    annotations: {
      type: 'object',
      minProperties: 1,
      // A key that Kubernetes refuses would make it refuse every matching Service.
      propertyNames: matching(
        'a valid annotation key',
        `^(${LABEL}(\\.${LABEL})*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`,
      ),
      additionalProperties: { type: 'string' },
    },
  },
  'annotations',
);

export function policySchema(ids: KnownIds): Schema {
  const rules = oneFor(ids.rules, mode);
  const exemption = {
    ...mapping(
      {
        rules: some({ enum: ids.rules }),
        namespaces,
        kinds: some({ enum: Object.keys(kinds) }),
        names: some(text),
        users: some(text),
        groups: some(text),
        ...justified,
      },
      'reason',
    ),
    title: 'limited to some namespaces, names, users or groups',
    anyOf: requiring('namespaces', 'names', 'users', 'groups'),
  };
  const properties: Record<keyof Settings, Schema> = {
    version: { enum: [1] },
    clusterDomain: domain,
    mode,
    rules,
    overrides: list(mapping({ namespaces, mode, rules }, 'namespaces')),
    exemptions: list(exemption),
    grants: list(grant),
    builtInGrants: flag,
    reservedRanges: list(mapping({ cidrs: some(cidr), namespaces, reason: text }, 'cidrs', 'namespaces', 'reason')),
    podNetwork: mapping({ enabled: flag, nodeCIDRs: flag, cidrs: list(cidr) }),
    hideOtherTenants: flag,
    quarantine: mapping({ enabled: flag }),
    dnsService: {
      ...mapping({ namespace: label, name: label, clusterIPs: list(address), nodeLocalIPs: list(address) }),
      dependencies: { name: ['namespace'], namespace: ['name'] },
    },
    protectedDomains: list(domain),
    recordGrants: list(mapping({ names: some(text), namespaces, ...justified }, 'names', 'namespaces', 'reason')),
    mutations: oneFor(ids.mutations, flag),
    serviceAnnotations: list(annotationEntry),
    externalDns: mapping({ ttl: { type: 'integer', minimum: 1, maximum: 2 ** 31 - 1 } }),
    etcd: mapping({
      serverCertSANs: list(san),
      peerCertSANs: list(san),
      metricsPorts: list({ type: 'integer', minimum: 1, maximum: 65535 }),
    }),
  };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'a dnsguard policy',
    ...mapping(properties, 'version'),
  };
}
