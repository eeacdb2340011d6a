import { formatRef } from '../../meta/object.js';
import { clusterDnsOf } from '../../model/traffic/cluster-dns.js';
import { bestVerdict, queryAllowances, queryFlowsOf } from '../../model/traffic/egress.js';
import { trafficInputs } from '../../model/traffic/inputs.js';
import { policyResources } from '../../resources/network-policies.js';
import { defineRule, type Violation } from '../rule.js';
import { ANY_CHANGE, recentPolicies } from './policy-change.js';
import { surveyor } from './survey.js';
import { describeClients, describeDrop, describeFix, fieldOf, policyToMend } from './wording.js';

// Where UDP is dropped too, `dns-egress-blocked` gives the rule for both.
const survey = surveyor({
  question: (policies, _client, context) => {
    const overTcp = bestVerdict(policies, queryFlowsOf(context, 'TCP'));
    if (overTcp.outcome !== 'dropped') return undefined;
    return bestVerdict(policies, queryFlowsOf(context, 'UDP')).outcome === 'dropped' ? undefined : { dropped: overTcp };
  },
  detail: () => undefined,
});

export const dnsTcpBlocked = defineRule({
  id: 'dns-tcp-blocked',
  ruleset: 2,
  docs: {
    summary: 'Network policies let pods send DNS queries over UDP, but not over TCP.',
    why:
      'A resolver asks again over TCP when an answer does not fit in a UDP packet. That happens at about 30 addresses, ' +
      'or at fewer SRV records, so look-ups work until a headless Service grows. It is a warning.',
    fix: 'Add the egress rule that the message gives.',
  },
  subjects: policyResources,
  operations: ANY_CHANGE,
  inputs: trafficInputs,
  check: (change, context) =>
    survey(change, context).byPolicy.map((blamed): Violation => {
      const [{ dropped, isNew }] = blamed;
      const allowances = queryAllowances(clusterDnsOf(context)).map(({ peer, ports }) => ({
        peer,
        ports: ports.filter(({ protocol }) => protocol === 'TCP'),
      }));
      const effect = `${describeClients(blamed, change, context)} can't send a DNS query over TCP, so answers too large for UDP fail`;
      return {
        key: formatRef(policyToMend(change, dropped).source),
        severity: 'warning',
        field: fieldOf(change, dropped, 'egress'),
        message: describeDrop(change, dropped, effect),
        fix: describeFix(change, dropped, allowances),
        preExisting: !isNew,
        restsOn: recentPolicies(change),
      };
    }),
});
