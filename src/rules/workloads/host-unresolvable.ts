import { formatRef, refOf } from '../../meta/object.js';
import { diagnosisInputs, type DiagnosisContext } from '../../model/resolver/diagnose.js';
import { asWorkload, clientOfWorkload } from '../../model/workloads.js';
import { isInScope } from '../../policy/scopes.js';
import { type ConfigMapRecord, configMaps } from '../../resources/core/config-map.js';
import { services } from '../../resources/core/service.js';
import type { WorkloadRecord } from '../../resources/workload.js';
import { podSources } from '../../resources/workloads.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';
import { unresolvable, unresolvableInTemplate } from './unresolvable.js';

/** Of the workloads that share a ConfigMap, only so many are asked. */
const MAX_USERS = 10;

export const hostUnresolvable = defineRule({
  id: 'host-unresolvable',
  ruleset: 2,
  docs: {
    summary: "A cluster name in a pod's environment, arguments or configuration won't resolve from that pod.",
    why:
      "The name is looked up as `dnsguard explain NAME` does it, with glibc and with musl. It fails if the pod asks the Node's " +
      'resolver, if it has another cluster domain, if the search list is too short for it, or if there is no such ' +
      'Service or member. Pods that are not ready yet are no finding. Only `check` reads ConfigMaps. It is a warning, ' +
      'since the program may never use the name, and the Service may come later.',
    fix: 'The message gives the cause and its fix. [Workloads](workloads.md) says which names are judged.',
  },
  subjects: [...podSources, configMaps],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [services], optional: diagnosisInputs.filter((input) => input !== services) },
  check({ kind, record }, context) {
    if (kind === 'ConfigMap') return ofConfigMap(record, context);
    const workload = asWorkload(record);
    if (!workload) return [];
    const hosts = workload.template.hosts.filter(({ role }) => role !== 'etcd-member');
    return unresolvableInTemplate(workload, hosts, context).map(({ host, violation }) => ({
      ...violation,
      message: `${host.name}, in ${host.setting ?? 'an argument'}, won't resolve. ${violation.message}`,
    }));
  },
});

/** Each of several workloads may read only its own part, so a name counts if none of them can resolve it. */
function ofConfigMap({ namespace, name, hosts }: ConfigMapRecord, context: DiagnosisContext): Violation[] {
  if (hosts.length === 0 || isInScope('dnsConfigMaps', { namespace, name }, context.policy)) return [];
  const key = `${namespace}/${name}`;
  const users = podSources
    .flatMap((resource) => context.cache.byIndex(resource, 'configMap', key).slice(0, MAX_USERS))
    .flatMap((user): WorkloadRecord | [] => asWorkload(user) ?? [])
    .slice(0, MAX_USERS);
  const [user] = users;
  if (!user) return [];
  return unresolvable(hosts, users.map(clientOfWorkload), context).map(({ host, message, fix }) => ({
    key: host.name,
    severity: 'warning',
    field: ['data', { key: host.key }],
    ...(host.line !== undefined && { fieldLine: host.line }),
    message: `${host.name}, in ${host.key}, won't resolve from ${formatRef(user)}. ${message}`,
    fix,
    other: refOf(user),
  }));
}
