import { formatRef, refOf } from '../../meta/object.js';
import type { Change } from '../../model/context.js';
import { type DnsServer, dnsServers, findResolver, mayHostResolver } from '../../model/dns-service.js';
import { egressLost, type Loss, LOSS, queriesLost } from '../../model/traffic/dns-reach.js';
import { type Direction, isolates, policiesAround, TRAFFIC_INPUTS } from '../../model/traffic/traffic.js';
import { networkPolicies, type NetworkPolicyRecord } from '../../resources/networking/network-policy.js';
import { listed } from '../../text/phrases.js';
import { defineRule, type Violation } from '../rule.js';
import { ANY_CHANGE, isNamespaceGoing, isToBlame, lead } from './network-policy-change.js';

type Channel = 'UDP' | 'TCP' | 'egress';

export const dnsUnreachable = defineRule({
  id: 'dns-unreachable',
  ruleset: 1,
  docs: {
    summary: 'NetworkPolicies cut the DNS pods off.',
    why:
      'A policy that selects a pod closes every port that no policy opens. So one that opens only the metrics port is ' +
      'harmless beside one that opens port 53, and takes down all DNS without it; deleting the other does the same. It ' +
      'is an error when no pod or Node can send a UDP query, or when the DNS pods can reach nothing, and a warning when ' +
      'only TCP or some sources are cut off. A change that makes nothing worse is never denied.',
    fix: 'Add the rule that the message gives, to this policy or to another that is applied first.',
  },
  subjects: [networkPolicies],
  operations: ANY_CHANGE,
  inputs: { required: TRAFFIC_INPUTS },
  check(change, context) {
    if (!mayHostResolver(change.record, context.policy)) return [];
    const resolver = findResolver(context);
    if (resolver?.namespace !== change.record.namespace || isNamespaceGoing(change, context)) return [];
    const { cache } = context;
    const servers = dnsServers(resolver, context);
    const { before, after } = policiesAround(change, cache);
    const lossOf = (channel: Channel, policies: readonly NetworkPolicyRecord[]): Loss =>
      channel === 'egress' ? egressLost(servers, policies, cache) : queriesLost(servers, channel, policies, cache);

    const violationOn = (channel: Channel): Violation[] => {
      const direction = channel === 'egress' ? 'egress' : 'ingress';
      const touches = ({ workload }: DnsServer): boolean =>
        [change.record, change.previous].some((policy) => policy && isolates(policy, direction, workload)) &&
        isToBlame(change, direction, workload, after);
      const loss = servers.some(touches) ? lossOf(channel, after) : LOSS.none;
      // The finding on UDP gives the rule for both protocols.
      if (loss === LOSS.none || (channel === 'TCP' && loss <= lossOf('UDP', after))) return [];
      const preExisting = loss <= lossOf(channel, before);
      const certain = loss === LOSS.all && channel !== 'TCP' && !servers.some(({ presumed }) => presumed);
      return [
        {
          key: channel,
          severity: certain ? 'error' : 'warning',
          field: `spec.${direction}`,
          message: `${lead(change)} ${effect(channel, loss, formatRef(resolver))}.`,
          fix: remedy(change, direction, servers, after),
          other: refOf(resolver),
          preExisting,
          restsOn: [{ resource: networkPolicies, namespace: change.record.namespace }],
        },
      ];
    };
    return (['UDP', 'TCP', 'egress'] as const).flatMap(violationOn);
  },
});

function effect(channel: Channel, loss: Loss, service: string): string {
  if (channel === 'egress') {
    return `let ${loss === LOSS.all ? 'the' : 'some'} pods of ${service} reach nothing: neither the API server nor an upstream resolver`;
  }
  if (loss === LOSS.some) return `keep some ${channel} queries from reaching the pods of ${service}`;
  const outcome = channel === 'UDP' ? 'look-ups fail in the whole cluster' : 'answers too large for UDP fail';
  return `let no ${channel} query reach the pods of ${service}, so ${outcome}`;
}

function remedy(
  { operation }: Change<NetworkPolicyRecord>,
  direction: Direction,
  servers: readonly DnsServer[],
  policies: readonly NetworkPolicyRecord[],
): string {
  const ports = new Set(
    servers.flatMap((server) => server.ports).map(({ port, protocol }) => `{port: ${port}, protocol: ${protocol}}`),
  );
  const rule = direction === 'egress' ? 'egress: [{}]' : `ingress: [{ports: [${[...ports].join(', ')}]}]`;
  if (operation !== 'DELETE') return `Add the missing rule: ${rule}`;
  const closing = policies.filter((policy) => servers.some(({ workload }) => isolates(policy, direction, workload)));
  return `First delete ${listed(closing.map(({ name }) => name))}, or add the missing rule there: ${rule}`;
}
