import { X509Certificate } from 'node:crypto';
import { canonicalAddresses } from './address.js';

/** The parts of a certificate that etcd compares with DNS. */
export interface CertificateNames {
  readonly dnsNames: readonly string[];
  /** In canonical form. */
  readonly ipAddresses: readonly string[];
  /** It lists client auth among its extended usages, or has none at all. */
  readonly clientAuth: boolean;
}

const CLIENT_AUTH_OR_ANY = ['1.3.6.1.5.5.7.3.2', '2.5.29.37.0'];
// Node writes a name that holds a comma as a JSON string.
const ALT_NAME = /(?:^|, )([^:,]+):("(?:[^"\\]|\\.)*"|[^,]*)/g;

/** Reads the first certificate of PEM or DER. Undefined if there is none. */
export function readCertificate(content: string | Buffer): CertificateNames | undefined {
  let certificate: X509Certificate;
  try {
    certificate = new X509Certificate(content);
  } catch {
    return undefined;
  }
  const altNames = [...(certificate.subjectAltName ?? '').matchAll(ALT_NAME)];
  const ofType = (wanted: string): string[] =>
    altNames.flatMap(([, type, value = '']) =>
      type !== wanted ? [] : value.startsWith('"') ? (JSON.parse(value) as string) : value,
    );
  // Despite its name, this is the extended key usage, and undefined where there is none.
  const usages = certificate.keyUsage as string[] | undefined;
  return {
    dnsNames: ofType('DNS'),
    ipAddresses: canonicalAddresses(ofType('IP Address')),
    clientAuth: usages?.some((usage) => CLIENT_AUTH_OR_ANY.includes(usage)) ?? true,
  };
}
