import { formatRef } from '../../meta/object.js';
import { isSamePolicy } from '../../model/traffic/dialects/index.js';
import { type Refusal, refusalOf, searchListPatterns } from '../../model/traffic/dns-proxy.js';
import { trafficInputs } from '../../model/traffic/inputs.js';
import { ciliumClusterwideNetworkPolicies, ciliumNetworkPolicies } from '../../resources/cilium/policies.js';
import { defineRule, type Violation } from '../rule.js';
import type { Failure } from './failing-clients.js';
import { ANY_CHANGE, recentPolicies } from './policy-change.js';
import { surveyor } from './survey.js';
import { describeClients, nameOf, snippet } from './wording.js';

const survey = surveyor({
  question: (policies, client, context): (Failure & { refusal: Refusal }) | undefined => {
    const refusal = refusalOf(policies, client, context);
    return (
      refusal && { refusal, dropped: { outcome: 'dropped', cause: refusal.cause, policies: [refusal.cause.policy] } }
    );
  },
  detail: (failing) => {
    const { cause, name, query } = failing[0].failure.refusal;
    const ndots = failing.reduce((most, { failure }) => Math.max(most, failure.refusal.ndots), 0);
    return { field: cause.rule.field, name, query, ndots };
  },
});

export const dnsSearchRefused = defineRule({
  id: 'dns-search-refused',
  ruleset: 2,
  docs: {
    summary: "Cilium's DNS patterns allow a name, but not the search list's tries before it.",
    why:
      'A pod tries a name with fewer than `ndots` dots under each search domain first. Cilium answers a query that no ' +
      'pattern allows with REFUSED. musl, as in Alpine images, then gives up on the name, and glibc skips the other ' +
      "search domains. It is a warning, because dnsguard can see neither the image's C library nor whether Cilium is " +
      'set to answer NXDOMAIN.',
    fix:
      "Add the patterns that the message gives: they allow only names under the cluster's domain. Or set `ndots: 1` on " +
      "the pods. If Cilium's `tofqdns-dns-reject-response-code` is `nameError`, turn this rule off.",
  },
  subjects: [ciliumNetworkPolicies, ciliumClusterwideNetworkPolicies],
  operations: ANY_CHANGE,
  inputs: trafficInputs,
  check: (change, context) =>
    survey(change, context).byPolicy.map((blamed): Violation => {
      const [{ dropped, detail, isNew }] = blamed;
      const { field, name, query } = detail;
      const { source } = dropped.cause.policy;
      const ndots = blamed.reduce((most, one) => Math.max(most, one.detail.ndots), 0);
      const rules = searchListPatterns(ndots, context.policy.clusterDomain).map((matchPattern) => ({ matchPattern }));
      return {
        key: formatRef(source),
        severity: 'warning',
        field: isSamePolicy(source, change.record) ? field : 'spec.egress',
        message:
          `${change.operation === 'DELETE' ? 'Without this policy, the' : 'The'} DNS patterns allow ${name}, but ` +
          `${describeClients(blamed, change, context)} first ask for ${query}, which Cilium refuses. In an image with musl, ` +
          'such as Alpine, the look-up then fails.',
        fix: `Add to ${field} of ${nameOf(source, change)}: ${snippet(rules)}`,
        preExisting: !isNew,
        restsOn: recentPolicies(change),
      };
    }),
});
