import { record, withMetadata } from '../../meta/object.js';
import { defineResource } from '../resource.js';

/** Only a mutation reads it, and that gets the object whole. */
export const kubeadmControlPlanes = defineResource({
  group: 'controlplane.cluster.x-k8s.io',
  kind: 'KubeadmControlPlane',
  versions: ['v1beta2', 'v1beta1'],
  plural: 'kubeadmcontrolplanes',
  namespaced: true,
  ruleset: 1,
  custom: true,
  schema: withMetadata,
  transform: ({ metadata }) => record('KubeadmControlPlane', metadata, {}),
});
