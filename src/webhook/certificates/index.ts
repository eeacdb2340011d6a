export { fileCertificate } from './files.js';
export { loopbackCertificate } from './loopback.js';
export { managedCertificate } from './managed.js';
export type { KeyPair, ServedCertificate } from './source.js';
