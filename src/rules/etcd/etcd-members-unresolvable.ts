import { diagnosisInputs } from '../../model/resolver/diagnose.js';
import { asWorkload } from '../../model/workloads.js';
import { services } from '../../resources/core/service.js';
import { podSources } from '../../resources/workloads.js';
import { defineRule, WRITES_AND_AUDIT } from '../rule.js';
import { unresolvableInTemplate } from '../workloads/unresolvable.js';

export const etcdMembersUnresolvable = defineRule({
  id: 'etcd-members-unresolvable',
  ruleset: 2,
  docs: {
    summary: "etcd's members can't resolve the names by which they list each other.",
    why:
      'Each member looks up the others in `--initial-cluster` or `ETCD_INITIAL_CLUSTER`. A bare pod name works only in ' +
      "that pod's own /etc/hosts, so each member starts, finds no other, and no leader is elected. The names are judged as " +
      'in `host-unresolvable`. It is a warning.',
    fix: 'List each member as `POD.SERVICE`, under the headless Service in `serviceName`.',
  },
  subjects: podSources,
  operations: WRITES_AND_AUDIT,
  inputs: { required: [services], optional: diagnosisInputs.filter((input) => input !== services) },
  check({ record }, context) {
    const workload = asWorkload(record);
    if (!workload) return [];
    const members = workload.template.hosts.filter(({ role }) => role === 'etcd-member');
    return unresolvableInTemplate(workload, members, context).map(({ host, violation }) => ({
      ...violation,
      message: `etcd's members can't reach each other at ${host.name}. ${violation.message}`,
    }));
  },
});
