// The harness without vitest, for scripts and benchmarks too. Tests also import suite.js.
export { findTool, projectRoot } from '../../../scripts/tools/find.js';
export * from './api.js';
export * from './cluster.js';
export * from './dnsguard.js';
export * from './objects.js';
export * from './ports.js';
export * from './processes.js';
export * from './wait.js';
export * from './reviews.js';
export * from './dns.js';
