import { dnsEgressBlocked } from './dns-egress-blocked.js';
import { dnsUnreachable } from './dns-unreachable.js';
import type { Rule } from '../rule.js';

export const networkPolicyRules: readonly Rule[] = [dnsUnreachable, dnsEgressBlocked];
