import { dnsServiceHijack } from './dns-service-hijack.js';
import type { Rule } from '../rule.js';

export const clusterDnsRules: readonly Rule[] = [dnsServiceHijack];
