import { isDnsLabel } from '../../dns/names.js';
import { isWildcard } from '../../dns/wildcards.js';
import { mayNameNamespaces } from '../../model/context.js';
import { providers, publicNameInputs, type PublicNameContext } from '../../model/public-names/publishers.js';
import { isRecordGranted } from '../../policy/grants.js';
import { matchesAny } from '../../policy/matching.js';
import { domainsOf, reservedDomainOf } from '../../policy/sections/public-names.js';
import type { PublicName } from '../../resources/external-dns/requests.js';
import { isRoute } from '../../resources/gateway/routes.js';
import { listed } from '../../text/phrases.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';
import { type Judged, judgedPublications, onePerKey } from './shared.js';

export const recordDelegation = defineRule({
  id: 'record-delegation',
  ruleset: 2,
  docs: {
    summary: 'A public name is outside the domains that the policy gives to its namespace.',
    why:
      "The policy's `reservedDomains` say whose a name is, whoever came first. It is an error to publish or serve a " +
      "name in another namespace's domain, and for a namespace that has domains to go outside them. A wildcard that an " +
      'Ingress lists only for a shared certificate is a warning. A namespace may always use its own names in ' +
      'cluster DNS, as Knative does. Without `reservedDomains` the rule finds nothing.',
    fix: "Choose a name in one of the namespace's domains. In the policy, add a domain or an entry of `recordGrants`.",
  },
  subjects: providers,
  operations: WRITES_AND_AUDIT,
  inputs: { required: [], optional: publicNameInputs },
  check(change, context) {
    const { policy, now } = context;
    if (policy.reservedDomains.length === 0) return [];
    const { namespace } = change.record;
    const domains = domainsOf(namespace, policy, now);
    const choose = domains.length > 0 ? `Choose a name in ${listed(domains)}` : 'Choose another name';
    const claims = claimedNames(change, context);
    const isLocal = clusterLocalAmong(claims, namespace, policy.clusterDomain);
    return onePerKey(
      claims.flatMap(({ name, field, isForCertificate }): Violation | [] => {
        const reserved = reservedDomainOf(name, policy, now);
        // In a namespace called `com`, `example.com` has the form of a Service's name.
        if (isLocal(name) && (!reserved || reserved.domain === '*')) return [];
        const isAllowed = reserved ? matchesAny(reserved.namespaces, namespace) : domains.length === 0;
        if (isAllowed || isRecordGranted(policy, name, namespace, now)) return [];
        const owners = reserved && mayNameNamespaces(context) ? listed(reserved.namespaces) : 'other namespaces';
        return {
          key: isForCertificate ? `${name} for a certificate` : name,
          field,
          severity: isForCertificate ? 'warning' : 'error',
          message:
            reserved && reserved.domain !== '*'
              ? `${name} is in ${reserved.domain}, which the policy reserves for ${owners}.`
              : `${name} is outside the domains that the policy gives to namespace ${namespace}.`,
          fix: isForCertificate
            ? `external-dns publishes TLS hosts too. List only the hosts that this ${change.kind} serves.`
            : `${choose}, or ask for a record grant in the policy.`,
        };
      }),
    );
  },
});

type Claim = Pick<PublicName, 'name' | 'field'> & { readonly isForCertificate?: boolean };

/** The namespace's own names in cluster DNS, which Knative's routes serve. `NAME.NS` counts beside its full form. */
function clusterLocalAmong(claims: readonly Claim[], namespace: string, domain: string): (name: string) => boolean {
  const zone = `.${namespace}.svc.${domain}`;
  const full = new Set(claims.map(({ name }) => name).filter((name) => name.endsWith(zone)));
  return (name) =>
    full.has(name) ||
    name.endsWith(`.${namespace}.svc`) ||
    (isDnsLabel(name.slice(0, -namespace.length - 1)) && full.has(`${name}.svc.${domain}`));
}

function claimedNames(change: Judged, context: PublicNameContext): Claim[] {
  const { record } = change;
  const published = judgedPublications(change, context)
    // A Gateway that can't be read may narrow a wildcard to a name of this namespace's.
    .filter(({ name, attachment }) => !isWildcard(name) || !attachment || attachment.gateway)
    .map(({ name, field, from, stated }) => ({
      name,
      field,
      isForCertificate: from === 'tls' && isWildcard(name) && !stated,
    }));
  if (!isRoute(record) || record.parents.size === 0) return published;
  // A host that no listener takes today needs only a write to the Gateway.
  const waiting = record.recordSets.flatMap(({ names }) => names).filter(({ name }) => !isWildcard(name));
  return [...published, ...waiting];
}
