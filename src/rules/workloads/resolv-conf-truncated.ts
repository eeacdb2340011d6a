import { MAX_NAMESERVERS, MAX_SEARCH_LENGTH, MAX_SEARCHES, resolvConfOf } from '../../model/resolver/kubelet.js';
import { kubeletConfig } from '../../model/resolver/lookup.js';
import { asWorkload, clientOfWorkload } from '../../model/workloads.js';
import { services } from '../../resources/core/service.js';
import { listed } from '../../text/phrases.js';
import { podSources } from '../../resources/workloads.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

export const resolvConfTruncated = defineRule({
  id: 'resolv-conf-truncated',
  ruleset: 2,
  docs: {
    summary: "The kubelet will drop a nameserver or a search domain of a pod's `dnsConfig`.",
    why:
      "`dnsConfig` adds to what `dnsPolicy` gives: cluster DNS and three search domains, or the Node's own settings. " +
      `The kubelet keeps the first ${MAX_NAMESERVERS} nameservers, and the first ${MAX_SEARCHES} search domains within ` +
      `${MAX_SEARCH_LENGTH} characters. The API server checks only \`dnsConfig\` itself. It is a warning.`,
    fix: 'List fewer, or set `dnsPolicy: None` and list them all yourself.',
  },
  subjects: podSources,
  operations: WRITES_AND_AUDIT,
  inputs: { required: [], optional: [services] },
  check({ record }, context) {
    const workload = asWorkload(record);
    if (!workload) return [];
    const { dns, field } = workload.template;
    if (dns.nameservers.length + dns.searches.length === 0) return [];
    const { base, dropped } = resolvConfOf(clientOfWorkload(workload), kubeletConfig(context));
    // The API server refuses too many by themselves.
    if (base === 'none') return [];
    const before = base === 'cluster' ? "the cluster's" : "the Node's";
    const limits = {
      nameservers: `${MAX_NAMESERVERS} nameservers`,
      searches: `${MAX_SEARCHES} search domains within ${MAX_SEARCH_LENGTH} characters`,
    };
    return (['nameservers', 'searches'] as const).flatMap((key): Violation | [] => {
      const [first] = dropped[key];
      if (first === undefined) return [];
      return {
        key,
        degree: dropped[key].length,
        severity: 'warning',
        field: [...field, 'dnsConfig', key, dns[key].indexOf(first)],
        message: `A pod gets at most ${limits[key]}, and ${before} own come first, so the kubelet drops ${listed(dropped[key])}.`,
        fix: 'List fewer, or set dnsPolicy: None and list them all yourself.',
      };
    });
  },
});
