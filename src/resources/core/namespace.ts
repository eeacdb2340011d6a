import { type ObjectRecord, record, withMetadata } from '../../meta/object.js';
import type { Labels } from '../../meta/selectors.js';
import { changes } from '../match-conditions.js';
import { defineResource } from '../resource.js';

export interface NamespaceRecord extends ObjectRecord<'Namespace'> {
  readonly labels: Labels;
}

export const namespaces = defineResource({
  group: '',
  kind: 'Namespace',
  versions: ['v1'],
  plural: 'namespaces',
  namespaced: false,
  ruleset: 1,
  matchCondition: changes('metadata.labels'),
  schema: withMetadata,
  transform: ({ metadata }): NamespaceRecord =>
    record('Namespace', metadata, { namespace: '', labels: metadata?.labels ?? {} }),
});
