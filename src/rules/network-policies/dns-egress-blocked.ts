import { formatRef } from '../../meta/object.js';
import { type ClusterDns, clusterDnsOf } from '../../model/traffic/cluster-dns.js';
import { bestVerdict, type NearMiss, nearMissOf, queryAllowances, queryFlowsOf } from '../../model/traffic/egress.js';
import { TOO_LARGE } from '../../model/traffic/evaluator.js';
import { trafficInputs } from '../../model/traffic/inputs.js';
import { networkOf } from '../../model/traffic/network.js';
import { policyResources } from '../../resources/network-policies.js';
import { defineRule, type Violation } from '../rule.js';
import { describeClients, surveyor } from './failing-clients.js';
import { ANY_CHANGE, isAmongCorePolicies, recentPolicies } from './policy-change.js';
import { describeDrop, describeFix, fieldOf, policyToMend } from './wording.js';

const survey = surveyor((policies, _client, context) => {
  const verdict = bestVerdict(policies, queryFlowsOf(context, 'UDP'));
  return verdict.outcome === 'dropped' ? { dropped: verdict, policies } : undefined;
});

/** The first release took these for a way to DNS. */
const ONCE_ACCEPTED: readonly (NearMiss | undefined)[] = [
  'cache-missed',
  'pod-address',
  'service-address',
  'absent-cache',
  'other-pods',
];

export const dnsEgressBlocked = defineRule({
  id: 'dns-egress-blocked',
  ruleset: 1,
  docs: {
    summary: 'Network policies leave pods no way to DNS.',
    why:
      'An egress policy closes port 53 along with everything else, and every connection by name then times out. The ' +
      "rule judges running pods and workloads' templates, and looks for a way to the DNS pods' own port or, where a " +
      'node-local cache runs, to its address. It is a warning, because a policy that denies everything is usually ' +
      'followed by one that allows DNS.',
    fix: 'Add the egress rule that the message gives, to that policy or to another that selects the same pods.',
  },
  subjects: policyResources,
  operations: ANY_CHANGE,
  inputs: trafficInputs,
  check(change, context) {
    const { byPolicy, isComplete } = survey(change, context);
    if (byPolicy.length > 0) networkOf(context).budget.renew();
    const violations = byPolicy.map((failing): Violation => {
      const [{ failure, isNew }] = failing;
      const { dropped, policies } = failure;
      const dns = clusterDnsOf(context);
      const miss = nearMissOf(policies, context);
      const effect = `${describeClients(failing, change)} have no way to send a DNS query`;
      const isOld = isAmongCorePolicies(change, dropped) && !ONCE_ACCEPTED.includes(miss);
      return {
        key: formatRef(policyToMend(change, dropped).source),
        severity: 'warning',
        field: fieldOf(change, dropped, 'egress'),
        message: [describeDrop(change, dropped, effect), miss ? explain(miss, dns) : []].flat().join(' '),
        fix: describeFix(change, dropped, queryAllowances(dns)),
        preExisting: !isNew,
        ruleset: isOld && !failing[0].client.endpoint.isTemplate ? 1 : 2,
        restsOn: recentPolicies(change),
      };
    });
    return isComplete ? violations : [...violations, INCOMPLETE];
  },
});

const INCOMPLETE: Violation = {
  key: 'incomplete',
  severity: 'warning',
  latent: true,
  preExisting: false,
  field: 'spec',
  message: `dnsguard can't tell whether every pod can send a DNS query: ${TOO_LARGE}.`,
  fix: 'Ask about one pod with `dnsguard explain NAME --from NAMESPACE/POD`.',
};

function explain(miss: NearMiss, { servers }: ClusterDns): string | [] {
  switch (miss) {
    case 'cache-missed':
      return "Queries go to the node-local cache, which is on the host's network, where no selector matches it.";
    case 'pod-address':
      return 'Cilium never matches a pod by its address, so an address range does not allow the DNS pods.';
    case 'service-address':
      return "A rule for the Service's address usually matches nothing: most network plugins see the DNS pod's address.";
    case 'absent-cache':
      return "A rule allows a node-local cache's address, but no such cache runs.";
    case 'service-port':
      return `Policies see the port that the DNS pods listen on, ${servers[0]?.ports[0]?.port ?? ''}, and not the Service's.`;
    case 'tcp':
      return 'TCP is allowed, but queries use UDP.';
    case 'other-pods':
      return [];
  }
}
