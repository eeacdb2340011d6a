export { endpointsObject, serviceObject, sliceObject } from '../../e2e/support/objects.js';
export * from './cluster.js';
export * from './cluster-dns.js';
export * from './dnsguard.js';
export * from './network.js';
export * from './pods.js';
export * from './writer.js';
