import type { Rule } from '../rule.js';
import { dnsEgressBlocked } from './dns-egress-blocked.js';
import { dnsSearchRefused } from './dns-search-refused.js';
import { dnsTcpBlocked } from './dns-tcp-blocked.js';
import { dnsUnreachable } from './dns-unreachable.js';
import { dnsUpstreamBlocked } from './dns-upstream-blocked.js';
import { latentIfUnenforced } from './policy-change.js';

export const networkPolicyRules: readonly Rule[] = [
  dnsUnreachable,
  dnsEgressBlocked,
  dnsTcpBlocked,
  dnsSearchRefused,
  dnsUpstreamBlocked,
].map((rule) => ({ ...rule, check: (change, context) => latentIfUnenforced(rule.check(change, context), context) }));
