import { record, withMetadata } from '../../meta/object.js';
import { defineResource } from '../resource.js';
import { CONFIG_MAP } from './config-map.js';

/** For the mutation of kubeadm-config, which gets the object whole. */
export const kubeadmConfigMaps = defineResource({
  ...CONFIG_MAP,
  ruleset: 1,
  schema: withMetadata,
  transform: ({ metadata }) => record('ConfigMap', metadata, {}),
});
