import type { V1Deployment } from '@kubernetes/client-node';
import { metadata, record } from '../../meta/object.js';
import { fields, numberOrText, type SchemaOf } from '../../meta/schema.js';
import { changes, SCALES_TO_ZERO } from '../match-conditions.js';
import { podTemplate, podTemplateOf } from '../pod-template.js';
import { countOf, defineWorkload, type WorkloadRecord, type WorkloadResource } from '../workload.js';

const schema = fields({
  metadata,
  spec: fields({ replicas: numberOrText, template: podTemplate }),
}) satisfies SchemaOf<V1Deployment>;

/** To DNS, a Deployment and a DaemonSet are little more than a template. */
function withTemplate<K extends string>(kind: K): WorkloadResource<K> {
  return defineWorkload({
    group: 'apps',
    kind,
    matchCondition: changes('spec.template'),
    ...(kind === 'Deployment' && { scale: { matchCondition: SCALES_TO_ZERO } }),
    schema,
    transform: ({ metadata, spec }): WorkloadRecord<K> =>
      record(kind, metadata, {
        replicas: countOf(spec?.replicas),
        template: podTemplateOf(spec?.template, ['spec', 'template', 'spec']),
      }),
    templateOf: ({ spec }) => spec?.template,
  });
}

export const deployments = withTemplate('Deployment');
export const daemonSets = withTemplate('DaemonSet');
