import { domainToASCII } from 'node:url';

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

/** The first label of an endpoint's name: its hostname, or else its address with dashes. A label can't end in one. */
export function endpointLabel(address: string, hostname: string | undefined): string {
  return hostname ?? address.replace(/[.:]/g, '-').replace(/-$/, '-0');
}

/** Why a zone would refuse this canonical name, or undefined. Underscores and a leading wildcard are valid. */
export function whyMalformed(name: string): string | undefined {
  const rest = name.replace(/^(\*|\\052)\./, '');
  const ascii = /[^\0-\x7f]/.test(rest) ? domainToASCII(rest) || rest : rest;
  if (ascii.length + name.length - rest.length > 253) return 'is longer than 253 characters';
  for (const label of ascii.split('.')) {
    if (label === '') return 'has an empty label';
    if (label.length > 63) return 'has a label of more than 63 characters';
    if (label.startsWith('-') || label.endsWith('-')) return 'has a label that starts or ends with a hyphen';
    // Reverse zones that are smaller than a /24 have a slash in their name.
    const [stray] = (name.endsWith('.arpa') ? /[^-\w/]/u : /[^-\w]/u).exec(label) ?? [];
    if (stray !== undefined) return `holds the character ${JSON.stringify(stray)}`;
  }
  return undefined;
}
