import { etcdCertificate } from './etcd-certificate.js';
import { etcdKubeadmSans } from './etcd-kubeadm-sans.js';
import { etcdMetrics } from './etcd-metrics.js';
import { etcdPeerService } from './etcd-peer-service.js';
import { externalDnsTtl } from './external-dns-ttl.js';
import type { Mutation } from './mutation.js';
import { serviceAnnotations } from './service-annotations.js';

/** In the order in which they run. The policy's own annotations come first, so that they win over built-in ones. */
export const mutations: readonly Mutation[] = [
  serviceAnnotations,
  externalDnsTtl,
  etcdPeerService,
  etcdMetrics,
  etcdCertificate,
  etcdKubeadmSans,
];
