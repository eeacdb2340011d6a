// NodeLocal DNSCache's Corefile is a template, filled in by whoever installs it and by the cache as it starts.

/** Stands for the upstream Service's address, which the cache looks up. It is from a range kept for documentation. */
export const CLUSTER_DNS_PLACEHOLDER = '192.0.2.255';

export function hasPlaceholders(text: string): boolean {
  return text.includes('__PILLAR__');
}

export function fillPlaceholders(text: string, clusterDomain: string, localAddress = '169.254.20.10'): string {
  return text
    .replaceAll('__PILLAR__DNS__DOMAIN__', clusterDomain)
    .replaceAll('__PILLAR__LOCAL__DNS__', localAddress)
    .replaceAll('__PILLAR__DNS__SERVER__', '')
    .replaceAll('__PILLAR__CLUSTER__DNS__', CLUSTER_DNS_PLACEHOLDER)
    .replaceAll('__PILLAR__UPSTREAM__SERVERS__', '/etc/resolv.conf');
}
