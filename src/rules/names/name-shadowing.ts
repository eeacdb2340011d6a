import type { Problem, Rule } from '../rule.js';

const RESERVED = ['svc', 'com', 'net', 'org', 'io'];

export const nameShadowing: Rule<'Namespace' | 'Service'> = {
  id: 'name-shadowing',
  summary: 'A namespace or a Service would answer for a name outside it.',
  why:
    'Pods try `NAME.svc.DOMAIN` before they try `NAME` itself. So a Service `example` in a namespace `com` answers ' +
    'for example.com in every pod, and one in a namespace `svc` for `SERVICE.NAMESPACE.svc`. The namespaces `svc`, ' +
    "`com`, `net`, `org` and `io` are errors, and so is a Service that would answer for one of the policy's " +
    '`protectedDomains`. Other top-level domains, such as `dev`, are everyday namespace names and pass.',
  fix: 'Choose another name.',
  // A name can't change, so an UPDATE adds no harm.
  matches: { Namespace: ['CREATE', 'AUDIT'], Service: ['CREATE', 'AUDIT'] },
  needs: () => [],
  check({ kind, record: { name, namespace } }, { policy }) {
    const problem = (harm: string): Problem[] => [
      { severity: 'error', field: 'metadata.name', harm, fix: 'Choose another name.' },
    ];
    if (kind === 'Namespace') {
      if (!RESERVED.includes(name)) return [];
      const example =
        name === 'svc'
          ? 'a Service "shop" here would answer for web.shop.svc'
          : `a Service "example" here would answer for example.${name}`;
      return problem(`Through the search path, ${example} in every pod.`);
    }
    // Its endpoints can take any hostname, so a Service answers for the names below its own too.
    const own = `${name}.${namespace}`;
    const domain = policy.protectedDomains.find((one) => one === namespace || `.${one}`.endsWith(`.${own}`));
    if (domain === undefined) return [];
    return problem(
      `Through the search path, this Service would answer for ${own} in every pod, and ${domain} is a protected domain.`,
    );
  },
};
