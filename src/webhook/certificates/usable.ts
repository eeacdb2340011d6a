import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { createSecureContext } from 'node:tls';
import { messageOf } from '../../text/error.js';
import type { KeyPair } from './source.js';

export function isValidNow({ validFrom, validTo }: X509Certificate): boolean {
  return Date.parse(validFrom) <= Date.now() && Date.now() <= Date.parse(validTo);
}

export function covers(leaf: X509Certificate, host: string): boolean {
  return (isIP(host) ? leaf.checkIP(host) : leaf.checkHost(host, { subject: 'never' })) !== undefined;
}

/** Why serving this pair would fail, in TLS itself or at every caller. Undefined if it would work. */
export function whyUnusable({ cert, key }: KeyPair): string | undefined {
  try {
    createSecureContext({ cert, key });
    const leaf = new X509Certificate(cert);
    return isValidNow(leaf) ? undefined : `it is valid only from ${leaf.validFrom} to ${leaf.validTo}`;
  } catch (error) {
    return messageOf(error);
  }
}
