import { whyUnenforced } from '../../model/traffic/network.js';
import type { StateRule } from '../rule.js';
import { dnsEgressBlocked } from './dns-egress-blocked.js';
import { dnsSearchRefused } from './dns-search-refused.js';
import { dnsTcpBlocked } from './dns-tcp-blocked.js';
import { dnsUnreachable } from './dns-unreachable.js';
import { dnsUpstreamBlocked } from './dns-upstream-blocked.js';

export const networkPolicyRules: readonly StateRule[] = [
  dnsUnreachable,
  dnsEgressBlocked,
  dnsTcpBlocked,
  dnsSearchRefused,
  dnsUpstreamBlocked,
].map(latentIfUnenforced);

/** While Cilium only logs what it would drop, no violation has its effect yet. */
function latentIfUnenforced(rule: StateRule): StateRule {
  return {
    ...rule,
    check(namespace, context, change) {
      const found = rule.check(namespace, context, change);
      return found.length > 0 && whyUnenforced(context) ? found.map((one) => ({ ...one, severity: 'latent' })) : found;
    },
    describe(violations, change, context) {
      const [words, why] = [rule.describe(violations, change, context), whyUnenforced(context)];
      return why ? words.map((one) => ({ ...one, severity: 'latent', message: `${one.message} ${why}` })) : words;
    },
  };
}
