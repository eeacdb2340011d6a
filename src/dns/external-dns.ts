/** external-dns 0.22 moved from the first prefix to the second, and reads only its own. */
export const EXTERNAL_DNS_PREFIXES = ['external-dns.alpha.kubernetes.io/', 'external-dns.kubernetes.io/'] as const;
