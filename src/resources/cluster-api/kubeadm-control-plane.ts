// The two objects that hold a kubeadm configuration. Only a mutation reads them, and it gets them whole.
import { conform } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';

const shape = { metadata: metadataShape } as const;

export const configMap: KindDefinition<BaseRecord<'ConfigMap'>> = {
  kind: 'ConfigMap',
  group: '',
  versions: ['v1'],
  resource: 'configmaps',
  namespaced: true,
  watched: false,
  slim: (object) => record('ConfigMap', conform(object, shape).metadata, {}),
};

export const kubeadmControlPlane: KindDefinition<BaseRecord<'KubeadmControlPlane'>> = {
  kind: 'KubeadmControlPlane',
  group: 'controlplane.cluster.x-k8s.io',
  versions: ['v1beta2', 'v1beta1'],
  resource: 'kubeadmcontrolplanes',
  namespaced: true,
  watched: false,
  custom: true,
  slim: (object) => record('KubeadmControlPlane', conform(object, shape).metadata, {}),
};
