import { metadata, type ObjectRecord, record } from '../../meta/object.js';
import { fields, flag, list, number, numberOrText, parse, type Parsed, pruned, text } from '../../meta/schema.js';
import { changes } from '../match-conditions.js';
import { POLICY_LIMIT, unparsedPolicy } from '../policy-size.js';
import { defineResource, type Resource } from '../resource.js';
import { CALICO_API, CALICO_STORAGE, type CalicoGroup } from './groups.js';

const entitySchema = fields({
  nets: list(text),
  notNets: list(text),
  selector: text,
  notSelector: text,
  namespaceSelector: text,
  serviceAccounts: fields({ names: list(text), selector: text }),
  services: fields({ name: text, namespace: text }),
  domains: list(text),
  ports: list(numberOrText),
  notPorts: list(numberOrText),
});
const ruleSchema = fields({
  action: text,
  ipVersion: number,
  protocol: numberOrText,
  notProtocol: numberOrText,
  source: entitySchema,
  destination: entitySchema,
  http: fields({}),
});
const specSchema = fields({
  tier: text,
  order: number,
  selector: text,
  namespaceSelector: text,
  serviceAccountSelector: text,
  types: list(text),
  doNotTrack: flag,
  preDNAT: flag,
  ingress: list(ruleSchema),
  egress: list(ruleSchema),
});
const schema = fields({ metadata, spec: specSchema });

export type CalicoEntity = Parsed<typeof entitySchema>;
export type CalicoRule = Parsed<typeof ruleSchema>;

type Kind = 'NetworkPolicy' | 'GlobalNetworkPolicy';

export interface CalicoPolicyRecord extends ObjectRecord<`${Kind}.${CalicoGroup['group']}` | 'GlobalNetworkPolicy'> {
  readonly api: 'calico';
  readonly tier: string;
  /** Without the tier in front, which some releases add. It is the same in both groups. */
  readonly shortName: string;
  readonly spec: Parsed<typeof specSchema>;
}

function define(api: CalicoGroup, kind: Kind): Resource<CalicoPolicyRecord> {
  const namespaced = kind === 'NetworkPolicy';
  // The GlobalNetworkPolicy that users write goes by its bare kind.
  const id = kind === 'GlobalNetworkPolicy' && api === CALICO_API ? kind : (`${kind}.${api.group}` as const);
  return defineResource({
    ...api,
    kind,
    id,
    plural: namespaced ? 'networkpolicies' : 'globalnetworkpolicies',
    namespaced,
    ruleset: 2,
    custom: true,
    matchCondition: changes('spec'),
    schema: unparsedPolicy,
    transform(object): CalicoPolicyRecord {
      const { metadata: meta, spec } = pruned(parse(object, schema), schema);
      const tier = spec?.tier ? spec.tier : 'default';
      const name = meta?.name ?? '';
      return record(id, meta, {
        ...(namespaced ? {} : { namespace: '' }),
        api: 'calico' as const,
        tier,
        shortName: name.startsWith(`${tier}.`) ? name.slice(tier.length + 1) : name,
        spec: spec ?? {},
      });
    },
    aliasesOf: ({ namespace, tier, shortName }) =>
      (namespaced
        ? [calicoNetworkPolicies, storedCalicoNetworkPolicies]
        : [calicoGlobalNetworkPolicies, storedCalicoGlobalNetworkPolicies]
      ).flatMap((resource) => [shortName, `${tier}.${shortName}`].map((name) => ({ resource, namespace, name }))),
    limit: POLICY_LIMIT,
  });
}

export const calicoNetworkPolicies = define(CALICO_API, 'NetworkPolicy');
export const calicoGlobalNetworkPolicies = define(CALICO_API, 'GlobalNetworkPolicy');
export const storedCalicoNetworkPolicies = define(CALICO_STORAGE, 'NetworkPolicy');
export const storedCalicoGlobalNetworkPolicies = define(CALICO_STORAGE, 'GlobalNetworkPolicy');
