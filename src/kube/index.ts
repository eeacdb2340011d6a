export type { ApiClient, CallOptions } from './client.js';
export { clientFor, connect, targetOf } from './connect.js';
export { ApiError, hasStatus } from './error.js';
export type { ConnectOptions } from './kubeconfig.js';
export { listInBatches } from './list.js';
