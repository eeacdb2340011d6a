const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?$/;

export function isDnsLabel(text: string): boolean {
  return DNS_LABEL.test(text);
}

/** DNS ignores case and a final dot. */
export function canonicalName(name: string): string {
  return name.toLowerCase().replace(/\.$/, '');
}

export function serviceName(service: string, namespace: string, clusterDomain: string): string {
  return `${service}.${namespace}.svc.${clusterDomain}`;
}

/** The first label of an endpoint's name: its hostname, or else its address with dashes. */
export function endpointLabel(address: string, hostname: string | undefined): string {
  return hostname ?? address.replace(/[.:]/g, '-');
}
