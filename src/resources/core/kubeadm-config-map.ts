import { record, withMetadata } from '../../meta/object.js';
import { defineResource } from '../resource.js';

/** For the mutation of kubeadm-config, which gets the object whole. */
export const kubeadmConfigMaps = defineResource({
  group: '',
  kind: 'ConfigMap',
  versions: ['v1'],
  plural: 'configmaps',
  namespaced: true,
  ruleset: 1,
  schema: withMetadata,
  transform: ({ metadata }) => record('ConfigMap', metadata, {}),
});
