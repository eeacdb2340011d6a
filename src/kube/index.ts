export { type ApiClient, type CallOptions, clientFor, connect } from './client.js';
export { ApiError, hasStatus } from './error.js';
export type { ConnectOptions } from './kubeconfig.js';
export { listInBatches } from './list.js';
