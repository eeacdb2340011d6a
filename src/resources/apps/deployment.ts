import type { V1DaemonSet, V1Deployment } from '@kubernetes/client-node';
import { metadata, record } from '../../meta/object.js';
import { fields, type SchemaOf } from '../../meta/schema.js';
import { changes } from '../match-conditions.js';
import { podTemplate, podTemplateOf } from '../pod-template.js';
import { defineWorkload, type WorkloadRecord, type WorkloadResource } from '../workload.js';

const schema = fields({ metadata, spec: fields({ template: podTemplate }) }) satisfies SchemaOf<V1DaemonSet> &
  SchemaOf<V1Deployment>;

/** To DNS, a Deployment and a DaemonSet are nothing but a template. */
function withTemplate<K extends string>(kind: K): WorkloadResource<K> {
  return defineWorkload({
    group: 'apps',
    kind,
    matchCondition: changes('spec.template'),
    schema,
    transform: ({ metadata, spec }): WorkloadRecord<K> =>
      record(kind, metadata, { template: podTemplateOf(spec?.template, ['spec', 'template', 'spec']) }),
    templateOf: ({ spec }) => spec?.template,
  });
}

export const deployments = withTemplate('Deployment');
export const daemonSets = withTemplate('DaemonSet');
