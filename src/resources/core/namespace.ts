import type { Labels } from '../../meta/selectors.js';
import { conform } from '../../meta/schema.js';
import { type BaseRecord, type KindDefinition, metadataShape, record } from '../../meta/object.js';

export interface NamespaceRecord extends BaseRecord<'Namespace'> {
  readonly labels: Labels;
}

const shape = { metadata: metadataShape } as const;

export const namespace: KindDefinition<NamespaceRecord> = {
  kind: 'Namespace',
  group: '',
  versions: ['v1'],
  resource: 'namespaces',
  namespaced: false,
  watched: true,
  slim(object) {
    const { metadata } = conform(object, shape);
    return record('Namespace', metadata, { namespace: '', labels: metadata?.labels ?? {} });
  },
};
