import { formatRef, refOf } from '../../meta/object.js';
import { mayNameNamespaces } from '../../model/context.js';
import { clusterDnsOf } from '../../model/traffic/cluster-dns.js';
import { isSamePolicy } from '../../model/traffic/dialects/index.js';
import type { Protocol } from '../../model/traffic/egress.js';
import type { Dropped } from '../../model/traffic/evaluator.js';
import { type Loss, lossOf } from '../../model/traffic/loss.js';
import { type TrafficContext, trafficInputs } from '../../model/traffic/inputs.js';
import { networkOf } from '../../model/traffic/network.js';
import type { Allowance } from '../../model/traffic/policy.js';
import { apiServerAllowance, totalIsolation, UPSTREAM_ALLOWANCE } from '../../model/traffic/upstream.js';
import { policyResources } from '../../resources/network-policies.js';
import { counted, listed } from '../../text/phrases.js';
import { defineRule, type Violation } from '../rule.js';
import { comparer, type Comparison } from './dns-pods.js';
import { allPoliciesOn, ANY_CHANGE, concerns, type PolicyChange, recentPolicies } from './policy-change.js';
import { describeDrop, describeFix, fieldOf } from './wording.js';

export const dnsUnreachable = defineRule({
  id: 'dns-unreachable',
  ruleset: 1,
  docs: {
    summary: 'Network policies cut the DNS pods off.',
    why:
      'A policy that selects a pod closes every port that no policy opens. So one that opens only the metrics port is ' +
      'harmless beside one that opens port 53, and takes down all DNS without it; deleting the other does the same. It ' +
      'is an error when no pod can send a UDP query, or when the DNS pods can reach nothing. It is a warning when only ' +
      'TCP or some clients are cut off, even if that is every other namespace: installers write such a policy just ' +
      'before the one that allows DNS. A change that makes nothing worse is never denied.',
    fix: 'Add the rule that the message gives, to that policy or to another that is applied first.',
  },
  subjects: policyResources,
  operations: ANY_CHANGE,
  inputs: trafficInputs,
  check: (change, context) => [...queriesDropped(change, context), ...dnsPodsIsolated(change, context)],
});

const compareUdp = comparer('ingress', (revision, context) => lossOf('UDP', revision, context));
const compareTcp = comparer('ingress', (revision, context) => lossOf('TCP', revision, context));

const RANK = { unknown: 0, some: 1, 'other-namespaces': 1, nodes: 1, all: 2 } as const;

function rankOf(loss: Loss | undefined): number {
  return loss ? RANK[loss.extent] : -1;
}

function exceeds(after: Loss, before: Loss | undefined): boolean {
  if (rankOf(after) !== rankOf(before) || after.extent === 'unknown') return rankOf(after) > rankOf(before);
  const wasAffected = new Set(before?.extent === 'unknown' ? [] : before?.namespaces);
  return after.namespaces.some((name) => !wasAffected.has(name));
}

function queriesDropped(change: PolicyChange, context: TrafficContext): Violation[] {
  const [udp, tcp] = [compareUdp(change, context), compareTcp(change, context)];
  if (!udp.after && !tcp.after) return [];
  // A node-local cache asks over TCP, so DNS outlives the loss of UDP.
  const { hasHostCache } = clusterDnsOf(context);
  const isFatal = udp.after?.extent === 'all' && (tcp.after?.extent === 'all' || !hasHostCache);
  // Clients that had lost their usual protocol are no worse off for losing the other one instead.
  const violationsOn = (protocol: Protocol, { before, after }: Comparison<Loss>): Violation[] => {
    if (!after) return [];
    const [isError, usual] = [isFatal && protocol === 'UDP', hasHostCache ? tcp : udp];
    const isWorse = exceeds(after, before()) && (isError || usual.before === before || exceeds(after, usual.before()));
    return violationOn(protocol, { after, isWorse, isFatal: isError }, change, context);
  };
  const onUdp = violationsOn('UDP', udp);
  // A finding on UDP gives the rule for both protocols.
  return onUdp.length > 0 && rankOf(tcp.after) <= rankOf(udp.after) ? onUdp : [...onUdp, ...violationsOn('TCP', tcp)];
}

/** An error belongs to the ruleset that first read the kind which drops the traffic. */
function severityOf(isError: boolean, { cause }: Dropped): Pick<Violation, 'severity' | 'ruleset'> {
  const resource = policyResources.find(({ id }) => id === cause.policy.source.kind);
  return isError && resource ? { severity: 'error', ruleset: resource.ruleset } : { severity: 'warning', ruleset: 2 };
}

function violationOn(
  protocol: Protocol,
  { after, isWorse, isFatal }: { after: Loss; isWorse: boolean; isFatal: boolean },
  change: PolicyChange,
  context: TrafficContext,
): Violation[] {
  const { service, servers } = clusterDnsOf(context);
  if (!service) return [];
  const dnsPods = `the pods of ${formatRef(service)}`;
  const shared = { key: `${protocol} ${after.extent}`, other: refOf(service) };
  if (after.extent === 'unknown') {
    if (change.operation === 'AUDIT' && !(after.policy && isSamePolicy(after.policy, change.record))) return [];
    const message = `dnsguard can't tell whether any other namespace can reach ${dnsPods} over ${protocol}: ${after.reason}.`;
    const fix = "Make sure that a rule lets every pod's queries in.";
    return [{ ...shared, severity: 'warning', latent: true, preExisting: false, field: 'spec.ingress', message, fix }];
  }
  const { dropped } = after;
  if (!concerns(change, dropped, isWorse)) return [];
  const isError = isFatal && servers.every(({ evidence }) => evidence === 'pod');
  const ports = new Map(
    servers.flatMap((server) => server.ports).map((port) => [`${port.protocol} ${port.port}`, port]),
  );
  const allowance: Allowance = { peer: { type: 'clients' }, ports: [...ports.values()] };
  return [
    {
      ...shared,
      ...severityOf(isError, dropped),
      field: fieldOf(change, dropped, 'ingress'),
      message: describeDrop(change, dropped, effectOf(after, protocol, dnsPods, context)),
      fix: describeFix(change, dropped, [allowance]),
      preExisting: !isWorse,
      restsOn: isError ? allPoliciesOn(service.namespace, context) : recentPolicies(change),
    },
  ];
}

function effectOf(
  loss: Exclude<Loss, { extent: 'unknown' }>,
  protocol: Protocol,
  dnsPods: string,
  context: TrafficContext,
): string {
  const { service, hasHostCache } = clusterDnsOf(context);
  const isUsual = protocol === (hasHostCache ? 'TCP' : 'UDP');
  const usual = (where: string): string =>
    isUsual
      ? `look-ups fail ${where}`
      : hasHostCache
        ? 'look-ups fail wherever they bypass the node-local cache'
        : 'answers too large for UDP fail';
  switch (loss.extent) {
    case 'all':
      return `no ${protocol} query can reach ${dnsPods}, so ${usual('in the whole cluster')}`;
    case 'nodes':
      return `the node-local cache, which asks from its Node's address, can't reach ${dnsPods} over ${protocol}, so ${usual('for names in the cluster')}`;
    case 'other-namespaces':
      return `no namespace but ${service?.namespace ?? ''} can reach ${dnsPods} over ${protocol}, so ${usual('in every other namespace')}`;
    case 'some': {
      const where = mayNameNamespaces(context) ? listed(loss.namespaces) : counted(loss.namespaces.length, 'namespace');
      return `${protocol} queries from some pods can't reach ${dnsPods}, so ${usual(`for pods in ${where}`)}`;
    }
  }
}

const compareIsolation = comparer('egress', (revision, context) => {
  const { servers } = clusterDnsOf(context);
  const network = networkOf(context);
  const isolated = servers.flatMap(
    ({ endpoint }) => totalIsolation(network.policiesOn(endpoint, 'egress', revision), context) ?? [],
  );
  return isolated[0] && { dropped: isolated[0], isAll: isolated.length === servers.length };
});

function dnsPodsIsolated(change: PolicyChange, context: TrafficContext): Violation[] {
  const comparison = compareIsolation(change, context);
  const { after } = comparison;
  if (!after) return [];
  const before = comparison.before();
  const { service, servers } = clusterDnsOf(context);
  const isWorse = !before || (after.isAll && !before.isAll);
  if (!service || !concerns(change, after.dropped, isWorse)) return [];
  const isError = after.isAll && servers.every(({ evidence }) => evidence === 'pod');
  const effect = `${after.isAll ? 'the' : 'some'} pods of ${formatRef(service)} can reach nothing: neither the API server nor an upstream resolver`;
  return [
    {
      key: 'egress',
      ...severityOf(isError, after.dropped),
      field: fieldOf(change, after.dropped, 'egress'),
      message: describeDrop(change, after.dropped, effect),
      fix: describeFix(change, after.dropped, [apiServerAllowance(context), UPSTREAM_ALLOWANCE]),
      other: refOf(service),
      preExisting: !isWorse,
      restsOn: isError ? allPoliciesOn(service.namespace, context) : recentPolicies(change),
    },
  ];
}
