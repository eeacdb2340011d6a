import { externalDnsTtl } from './external-dns-ttl.js';
import type { Mutation } from './mutation.js';
import { serviceAnnotations } from './service-annotations.js';

/** In the order in which they run. The policy's own annotations come first, so that they win over built-in ones. */
export const mutations: readonly Mutation[] = [serviceAnnotations, externalDnsTtl];
