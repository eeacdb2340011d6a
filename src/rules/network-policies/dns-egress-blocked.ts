import { hasLabels } from '../../meta/selectors.js';
import type { Context } from '../../model/context.js';
import { DNS_PORT, dnsServers, findResolver } from '../../model/dns-service.js';
import { canReachDns } from '../../model/traffic/dns-reach.js';
import {
  isolates,
  policiesAround,
  TRAFFIC_INPUTS,
  type TrafficInputs,
  type Workload,
} from '../../model/traffic/traffic.js';
import { pods } from '../../resources/core/pod.js';
import { networkPolicies, type NetworkPolicyRecord } from '../../resources/networking/network-policy.js';
import { listed } from '../../text/phrases.js';
import { defineRule } from '../rule.js';
import { ANY_CHANGE, isNamespaceGoing, isToBlame, lead } from './network-policy-change.js';

type Subject = Workload & { readonly name?: string };

export const dnsEgressBlocked = defineRule({
  id: 'dns-egress-blocked',
  ruleset: 1,
  docs: {
    summary: "A namespace's NetworkPolicies leave pods no way to DNS.",
    why:
      'An egress policy closes port 53 along with everything else, and every connection by name then times out. A way ' +
      'to the DNS pods or to a node-local cache is enough. It is a warning, because a policy that denies everything is ' +
      'usually followed by one that allows DNS.',
    fix: 'Add the egress rule that the message gives, to this policy or to another that selects the same pods.',
  },
  subjects: [networkPolicies],
  operations: ANY_CHANGE,
  inputs: { required: TRAFFIC_INPUTS },
  check(change, context) {
    const versions = [change.record, change.previous].flatMap((policy) => (policy?.egress ? policy : []));
    if (versions.length === 0 || isNamespaceGoing(change, context)) return [];
    const { before, after } = policiesAround(change, context.cache);
    const hasWay = canReachDns(context);
    const cutOff = versions
      .flatMap((policy) => subjectsOf(policy, context))
      .filter((pod) => isToBlame(change, 'egress', pod, after) && !hasWay(pod, after));
    if (cutOff.length === 0) return [];
    const names = [...new Set(cutOff.flatMap(({ name }) => name ?? []))];
    const whom = names.length > 0 ? `pods such as ${listed(names)}` : 'the selected pods';
    const preExisting = !cutOff.some((pod) => hasWay(pod, before));
    return [
      {
        key: 'egress',
        severity: 'warning',
        field: 'spec.egress',
        message: `${lead(change)} leave ${whom} no way to send a DNS query.`,
        fix: `If they need one, allow it here or in another policy: ${missingRule(context)}`,
        preExisting,
        restsOn: [{ resource: networkPolicies, namespace: change.record.namespace }],
      },
    ];
  },
});

/** One pod for each set of labels that the policy selects or, before there is any, one that it would select. */
function subjectsOf(policy: NetworkPolicyRecord, context: Context<TrafficInputs>): Subject[] {
  const { namespace, podSelector } = policy;
  const selected = [...context.cache.list(pods, namespace)].filter(
    (pod) => !pod.finished && isolates(policy, 'egress', pod),
  );
  const required = (podSelector.matchExpressions ?? []).flatMap(({ key, operator, values }) =>
    key && (operator === 'In' || operator === 'Exists') ? [[key, values?.[0] ?? ''] as const] : [],
  );
  const labels = { ...Object.fromEntries(required), ...podSelector.matchLabels };
  const future = { namespace, labels, addresses: [], namedPorts: [], hostNetwork: false };
  const subjects = selected.length > 0 ? [...new Map(selected.map((pod) => [pod.labels, pod])).values()] : [future];
  // The DNS pods don't ask themselves; what they must reach is for dns-unreachable.
  const resolver = findResolver(context);
  const own = resolver?.namespace === namespace ? resolver.selector : undefined;
  return subjects.filter((pod) => isolates(policy, 'egress', pod) && !(own && hasLabels(pod.labels, own)));
}

function missingRule(context: Context<TrafficInputs>): string {
  const resolver = findResolver(context);
  const port = (resolver && dnsServers(resolver, context)[0]?.ports[0]?.port) ?? DNS_PORT;
  const to = `{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ${resolver?.namespace ?? 'kube-system'}}}}`;
  return `egress: [{to: [${to}], ports: [{port: ${port}, protocol: UDP}, {port: ${port}, protocol: TCP}]}]`;
}
