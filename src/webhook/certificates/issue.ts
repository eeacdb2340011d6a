import { randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import type { KeyPair } from './source.js';

export interface Issued extends KeyPair {
  /** The certificate of the authority that signed `cert`. */
  readonly ca: string;
}

const HOUR_MS = 3_600_000;
const LIFETIME_MS = 365 * 24 * HOUR_MS;
const SAN_TYPE = { dns: 2, ip: 7 } as const;

/**
 * Makes a new authority and has it sign one serving certificate. The authority's key is then dropped:
 * it can't be stolen, and every renewal takes the same path.
 */
export async function issue(hosts: readonly string[], now = Date.now()): Promise<Issued> {
  // Imported late: it is large, and most replicas find a certificate and never issue one.
  const { generate } = await import('selfsigned');
  const common = {
    keyType: 'ec',
    algorithm: 'sha256',
    // An API server's clock may be behind ours.
    notBeforeDate: new Date(now - HOUR_MS),
    notAfterDate: new Date(now + LIFETIME_MS),
  } as const;

  // Authorities overlap in a bundle, and clients pick among them by subject.
  const authority = await generate([{ name: 'commonName', value: `dnsguard-ca-${randomBytes(6).toString('hex')}` }], {
    ...common,
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ],
  });
  const altNames = hosts.map((host) => ({ type: isIP(host) ? SAN_TYPE.ip : SAN_TYPE.dns, value: host }));
  const leaf = await generate([{ name: 'commonName', value: 'dnsguard' }], {
    ...common,
    ca: { key: authority.private, cert: authority.cert },
    extensions: [
      { name: 'basicConstraints', cA: false, critical: true },
      { name: 'keyUsage', digitalSignature: true, critical: true },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'subjectAltName', altNames },
    ],
  });
  return { ca: `${authority.cert.trim()}\n`, cert: `${leaf.cert.trim()}\n`, key: leaf.private };
}
