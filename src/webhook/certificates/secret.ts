import { createPrivateKey, randomUUID, X509Certificate } from 'node:crypto';
import type { ApiClient } from '../../kube/index.js';
import { splitPem } from '../registration.js';
import type { Issued } from './issue.js';
import { isValidNow, whyUnusable } from './usable.js';

export const SECRET_NAME = 'dnsguard-tls';

interface Secret {
  readonly metadata: { readonly resourceVersion: string };
  readonly data?: Readonly<Record<string, string>>;
}

export interface StoredCertificate {
  /** Undefined if there is no Secret. */
  readonly resourceVersion: string | undefined;
  /** Undefined if the Secret holds no key, certificate and authority that can be served now. */
  readonly issued: Issued | undefined;
}

const pathIn = (namespace: string): string => `/api/v1/namespaces/${namespace}/secrets/${SECRET_NAME}`;

/** Whatever the Secret holds. A field that it lacks is empty. */
export async function readSecretFields(
  api: ApiClient,
  namespace: string,
): Promise<Issued & Pick<StoredCertificate, 'resourceVersion'>> {
  const secret = await api.find<Secret>(pathIn(namespace));
  const field = (name: string): string => Buffer.from(secret?.data?.[name] ?? '', 'base64').toString();
  const [ca = ''] = splitPem(field('ca.crt'));
  return { resourceVersion: secret?.metadata.resourceVersion, ca, cert: field('tls.crt'), key: field('tls.key') };
}

export async function readSecret(api: ApiClient, namespace: string): Promise<StoredCertificate> {
  const { resourceVersion, ...issued } = await readSecretFields(api, namespace);
  return { resourceVersion, issued: canServe(issued) ? issued : undefined };
}

/** A compare-and-swap on what `readSecret` saw: of replicas that write together, all but one get a 409. */
export async function writeSecret(
  api: ApiClient,
  namespace: string,
  resourceVersion: string | undefined,
  { ca, cert, key }: Issued,
): Promise<void> {
  const encode = (text: string): string => Buffer.from(text).toString('base64');
  const data = { 'ca.crt': encode(ca), 'tls.crt': encode(cert), 'tls.key': encode(key) };
  if (resourceVersion !== undefined) {
    await api.mergePatch(pathIn(namespace), { metadata: { resourceVersion }, data });
    return;
  }
  // RBAC can confine an apply to one name, but not a POST. Under its own manager, a second apply conflicts.
  const metadata = { name: SECRET_NAME, labels: { 'app.kubernetes.io/name': 'dnsguard' } };
  await api.apply(
    pathIn(namespace),
    { apiVersion: 'v1', kind: 'Secret', type: 'kubernetes.io/tls', metadata, data },
    { query: { fieldManager: `dnsguard-${randomUUID()}`, force: false } },
  );
}

function canServe(issued: Issued): boolean {
  try {
    const authority = new X509Certificate(issued.ca);
    const leaf = new X509Certificate(issued.cert);
    const belongTogether = leaf.checkPrivateKey(createPrivateKey(issued.key)) && leaf.verify(authority.publicKey);
    return belongTogether && isValidNow(authority) && whyUnusable(issued) === undefined;
  } catch {
    return false;
  }
}
