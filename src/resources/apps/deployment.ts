import type { V1DaemonSet, V1Deployment } from '@kubernetes/client-node';
import { metadata, record } from '../../meta/object.js';
import { fields, type Parsed, type SchemaOf } from '../../meta/schema.js';
import { changes } from '../match-conditions.js';
import { podTemplate, podTemplateOf } from '../pod-template.js';
import { defineResource } from '../resource.js';
import { templateLimit, workloadIndexes, type WorkloadRecord, type WorkloadResource } from '../workload.js';

const schema = fields({ metadata, spec: fields({ template: podTemplate }) }) satisfies SchemaOf<V1DaemonSet> &
  SchemaOf<V1Deployment>;

/** To DNS, a Deployment and a DaemonSet are nothing but a template. */
function withTemplate<K extends string>(kind: K, plural: string): WorkloadResource<K> {
  return defineResource({
    group: 'apps',
    kind,
    versions: ['v1'],
    plural,
    namespaced: true,
    ruleset: 2,
    matchCondition: changes('spec.template'),
    schema,
    transform: ({ metadata, spec }): WorkloadRecord<K> =>
      record(kind, metadata, { template: podTemplateOf(spec?.template, ['spec', 'template', 'spec']) }),
    indexes: workloadIndexes,
    limit: templateLimit<Parsed<typeof schema>>(({ spec }) => spec?.template),
  });
}

export const deployments = withTemplate('Deployment', 'deployments');
export const daemonSets = withTemplate('DaemonSet', 'daemonsets');
