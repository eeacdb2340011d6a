import { issue } from './issue.js';
import { ServedCertificate } from './source.js';

/** A certificate for this machine alone, kept in memory. Clients trust it through `ca`. */
export async function loopbackCertificate(): Promise<ServedCertificate & { readonly ca: string }> {
  const issued = await issue(['localhost', '127.0.0.1', '::1']);
  return Object.assign(new ServedCertificate(issued), { ca: issued.ca });
}
