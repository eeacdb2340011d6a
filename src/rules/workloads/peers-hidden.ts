import { formatRef, refOf } from '../../meta/object.js';
import { meaningOf } from '../../model/resolver/meaning.js';
import { asWorkload, selectsTemplate } from '../../model/workloads.js';
import { namespaces } from '../../resources/core/namespace.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import type { NameUse } from '../../resources/name-uses.js';
import { podSources } from '../../resources/workloads.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';
import { MAX_REPORTED } from './unresolvable.js';

export const peersHidden = defineRule({
  id: 'peers-hidden',
  ruleset: 2,
  docs: {
    summary: 'Pods look for each other through a headless Service that hides them until they are ready.',
    why:
      'A headless Service has records only for ready pods. Pods that turn ready only once they have joined each other ' +
      'then wait for ever, or each forms a cluster of its own. It is a warning, since only the name of a variable or a ' +
      "flag (`join`, `peers`, `seeds`, `members`, etcd's `initial-cluster`) says that the pods join, and only pods " +
      'with a readiness probe are affected.',
    fix: 'Set `publishNotReadyAddresses: true` on the Service, and give clients a Service of their own.',
  },
  subjects: podSources,
  operations: WRITES_AND_AUDIT,
  inputs: { required: [services], optional: [namespaces] },
  check({ record }, context) {
    const workload = asWorkload(record);
    if (!workload?.template.hasReadinessProbe) return [];
    const members = new Map<ServiceRecord, Set<string>>();
    const found = new Map<ServiceRecord, NameUse>();
    for (const host of workload.template.hosts) {
      const meaning = host.role && meaningOf(host.name, workload.namespace, context);
      const service = meaning && context.cache.get(services, meaning.namespace, meaning.service);
      if (!service?.headless || service.publishesNotReady || !selectsTemplate(service, workload)) continue;
      const [member] = meaning?.prefix.length === 1 ? meaning.prefix : [];
      if (member !== undefined) members.set(service, (members.get(service) ?? new Set<string>()).add(member));
      // A named seed, or the one member that the others join, turns ready by itself.
      const needsOthers =
        member === undefined || ((members.get(service)?.size ?? 0) > 1 && !/seed/i.test(host.setting ?? ''));
      if (needsOthers && !found.has(service)) found.set(service, host);
    }
    return [...found].slice(0, MAX_REPORTED).map(([service, host]): Violation => ({
      key: service.name,
      severity: 'warning',
      ruleset: host.ruleset,
      field: [...workload.template.field, ...host.field],
      message: `These pods look for each other at ${host.name}, but ${formatRef(service)} lists only ready pods. If they must join to turn ready, none ever does.`,
      fix: 'Set publishNotReadyAddresses: true on the Service.',
      other: refOf(service),
    }));
  },
});
