import type { PodRecord } from '../../resources/core/pod.js';

export type { Port } from './endpoint.js';
export type Workload = Pick<PodRecord, 'namespace' | 'labels' | 'addresses' | 'namedPorts' | 'hostNetwork'>;
