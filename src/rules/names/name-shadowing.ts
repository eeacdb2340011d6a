import { serviceName } from '../../dns/names.js';
import { clusterResolvConf } from '../../model/resolver/kubelet.js';
import { queriesFor } from '../../model/resolver/search-list.js';
import { namespaces } from '../../resources/core/namespace.js';
import { services } from '../../resources/core/service.js';
import { defineRule, type Violation } from '../rule.js';

const RESERVED = ['svc', 'com', 'net', 'org', 'io'];

export const nameShadowing = defineRule({
  id: 'name-shadowing',
  ruleset: 1,
  docs: {
    summary: 'A namespace or a Service would answer for a name outside it.',
    why:
      'Pods try `NAME.svc.DOMAIN` before they try `NAME` itself. So a Service `example` in a namespace `com` answers ' +
      'for example.com in every pod, and one in a namespace `svc` for `SERVICE.NAMESPACE.svc`. The namespaces `svc`, ' +
      "`com`, `net`, `org` and `io` are errors, and so is a Service that would answer for one of the policy's " +
      '`protectedDomains`. Other top-level domains, such as `dev`, are everyday namespace names and pass.',
    fix: 'Choose another name.',
  },
  subjects: [namespaces, services],
  // A name can't change, so an UPDATE adds no harm.
  operations: ['CREATE', 'AUDIT'],
  inputs: { required: [] },
  check({ kind, record: { name, namespace } }, { policy }) {
    const violation = (message: string): Violation[] => [
      { key: name, severity: 'error', field: ['metadata', 'name'], message, fix: 'Choose another name.' },
    ];
    if (kind === 'Namespace') {
      if (!RESERVED.includes(name)) return [];
      const example =
        name === 'svc'
          ? 'a Service "shop" here would answer for web.shop.svc'
          : `a Service "example" here would answer for example.${name}`;
      return violation(`Through the search list, ${example} in every pod.`);
    }
    const own = `${name}.${namespace}`;
    // Its endpoints can take any hostname, so a Service answers for the names below its own too.
    const zone = `.${serviceName(name, namespace, policy.clusterDomain)}`;
    // As seen from a pod of any other namespace.
    const conf = clusterResolvConf('*', policy.clusterDomain);
    const isShadowed = (domain: string): boolean =>
      domain === namespace || queriesFor(domain, conf, 'glibc').some((query) => `.${query}`.endsWith(zone));
    const domain = policy.protectedDomains.find(isShadowed);
    if (domain === undefined) return [];
    return violation(
      `Through the search list, this Service would answer for ${own} in every pod, and ${domain} is a protected domain.`,
    );
  },
});
