import type { Store } from '../../cache/store.js';
import { groupBy } from '../../collections/group-by.js';
import { audit } from '../../engine/audit.js';
import { type Finding, isDenial } from '../../engine/finding.js';
import type { ApiClient } from '../../kube/index.js';
import { keyOf, type KubeObject, labelsOf, type ObjectRecord, withMetadata } from '../../meta/object.js';
import { parse } from '../../meta/schema.js';
import { podsOwning } from '../../model/addresses/holders.js';
import { isEnforcing } from '../../policy/modes.js';
import type { Policy } from '../../policy/policy.js';
import { LATEST_RULESET, pinnedRuleset } from '../../policy/rulesets.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { loadCluster } from '../../state/live-state.js';
import { messageOf } from '../../text/error.js';
import { counted, listed } from '../../text/phrases.js';
import { skippedNamespaces, type Webhook } from '../../webhook/registration.js';
import { type Diagnosis, diagnosesOf } from './diagnosis.js';

const CONTROLLERS = ['endpointslice-controller.k8s.io', 'endpointslicemirroring-controller.k8s.io'];

/** What the cluster's objects suggest for the install's settings. None of it makes the install unsound. */
export async function advise(
  client: ApiClient,
  policy: Policy,
  addressWebhook: Webhook | undefined,
): Promise<Diagnosis[]> {
  const enforcing: Policy = isEnforcing(policy.mode) ? policy : { ...policy, mode: 'enforce' };
  const marked = new Set<ObjectRecord>();
  const onObject = (record: ObjectRecord, object: KubeObject): void => {
    if (isWrittenByOperator(record, object)) marked.add(record);
  };
  let store: Store;
  try {
    store = await loadCluster(client, enforcing, { onObject, fallBackTo: [] });
  } catch (error) {
    const [reason] = messageOf(error).split('\n');
    return [diagnosesOf('mode').advice(`There is no advice on failovers, the ruleset or the mode: ${reason ?? ''}.`)];
  }
  return [...onFailovers(store, marked, addressWebhook), ...onSettings(store, policy, enforcing)];
}

/** Patroni's leader lock, or a slice that isn't Kubernetes' own. Records don't keep either fact. */
function isWrittenByOperator({ kind }: ObjectRecord, object: KubeObject): boolean {
  if (kind === endpoints.id) return parse(object, withMetadata).metadata?.annotations?.leader !== undefined;
  return (
    kind === endpointSlices.id &&
    !CONTROLLERS.includes(labelsOf(object)['endpointslice.kubernetes.io/managed-by'] ?? '')
  );
}

/** Whatever lists its own namespace's pods by hand has to write again when one is replaced. */
function onFailovers(store: Store, marked: ReadonlySet<ObjectRecord>, webhook: Webhook | undefined): Diagnosis[] {
  if (webhook?.failurePolicy !== 'Fail') return [];
  const failOpen = skippedNamespaces(webhook);
  const blocked = [...store.list(endpoints), ...store.list(endpointSlices)].filter((source) => {
    const { kind, namespace, name, addresses } = source;
    if (failOpen.includes(namespace)) return false;
    if (kind === 'Endpoints' && marked.has(source)) return true;
    const byHand = kind === 'Endpoints' ? store.get(services, namespace, name)?.mirrorsEndpoints : marked.has(source);
    return (
      byHand && addresses.some(({ address }) => podsOwning(address, store).some((pod) => pod.namespace === namespace))
    );
  });
  return [...groupBy(blocked, ({ namespace }) => namespace)].map(([namespace, sources]) =>
    diagnosesOf('failover').advice(
      `In namespace ${namespace}, ${listed(sources.map(({ kind, name }) => `${kind} ${name}`))} could not move to another pod while dnsguard is down.`,
      `If that is a failover, add ${namespace} to webhook.failOpenNamespaces.`,
    ),
  );
}

function onSettings(store: Store, policy: Policy, enforcing: Policy): Diagnosis[] {
  const denials = (under: Policy): Finding[] =>
    audit({ cache: store, policy: under, now: Date.now() }).findings.filter(isDenial);
  const enforced = denials(enforcing);
  const advice: Diagnosis[] = [];
  if (policy !== enforcing)
    advice.push(
      compare(
        'mode',
        'Mode enforce',
        denials(policy),
        enforced,
        'dnsguard audit --installed-policy lists them as errors.',
      ),
    );
  if (policy.mode === 'enforce') {
    const strict = denials({ ...policy, mode: 'strict' });
    advice.push(
      compare('mode', 'Mode strict', enforced, strict, 'dnsguard audit --installed-policy lists them as warnings.'),
    );
  }
  if (pinnedRuleset(policy) < LATEST_RULESET) {
    const latest = denials({ ...enforcing, ruleset: 'latest' });
    const where = 'dnsguard audit --installed-policy --ruleset latest lists them.';
    advice.push(compare('ruleset', 'Ruleset latest', enforced, latest, where));
  } else if (policy.ruleset === 'latest' && policy === enforcing) {
    // Without a pin, an upgrade may have begun to deny what is stored, and a restore would be the first to show it.
    const oldest = denials({ ...policy, ruleset: 1 });
    const where = 'dnsguard audit --installed-policy lists them. Repair them, or pin a ruleset.';
    if (enforced.length > oldest.length)
      advice.push(compare('ruleset', 'Beyond ruleset 1, this policy', oldest, enforced, where));
  }
  return advice;
}

function compare(
  check: 'mode' | 'ruleset',
  setting: string,
  before: Finding[],
  after: Finding[],
  where: string,
): Diagnosis {
  const { advice } = diagnosesOf(check);
  const identify = (finding: Finding): string => `${finding.rule} ${keyOf(finding)} ${finding.key}`;
  const known = new Set(before.map(identify));
  const added = after.filter((finding) => !known.has(identify(finding)));
  if (added.length === 0) return advice(`${setting} would deny nothing more of what is stored today.`);
  const countObjects = (findings: readonly Finding[]): number => new Set(findings.map(keyOf)).size;
  const byRule = [...groupBy(added, ({ rule }) => rule)].map(
    ([rule, findings]) => `${rule}: ${countObjects(findings)}`,
  );
  return advice(
    `${setting} would deny ${counted(countObjects(added), 'stored object')}, if created today (${byRule.join(', ')}). ${where}`,
  );
}
