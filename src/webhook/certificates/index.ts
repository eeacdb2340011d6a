export { fileCertificate } from './files.js';
export { loopbackCertificate } from './loopback.js';
export { managedCertificate } from './managed.js';
export type { ServedCertificate, KeyPair } from './source.js';
