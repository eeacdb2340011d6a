import type { V1StatefulSet } from '@kubernetes/client-node';
import { metadata, record } from '../../meta/object.js';
import { fields, numberOrText, type SchemaOf, text } from '../../meta/schema.js';
import { changes, differ, SCALES_DOWN } from '../match-conditions.js';
import { podTemplate, podTemplateOf } from '../pod-template.js';
import { countOf, defineWorkload, type WorkloadRecord } from '../workload.js';

const schema = fields({
  metadata,
  spec: fields({
    serviceName: text,
    replicas: numberOrText,
    ordinals: fields({ start: numberOrText }),
    template: podTemplate,
  }),
}) satisfies SchemaOf<V1StatefulSet>;

export const statefulSets = defineWorkload({
  group: 'apps',
  kind: 'StatefulSet',
  matchCondition: changes('spec.template', 'spec.serviceName'),
  scale: { matchCondition: `${SCALES_DOWN} || (oldObject != null && ${differ('spec.ordinals')})` },
  schema,
  transform: ({ metadata, spec }): WorkloadRecord<'StatefulSet'> =>
    record('StatefulSet', metadata, {
      template: {
        ...podTemplateOf(spec?.template, ['spec', 'template', 'spec']),
        // The controller overwrites both.
        hostname: undefined,
        subdomain: spec?.serviceName ? spec.serviceName : undefined,
      },
      replicas: countOf(spec?.replicas),
      ordinals: { start: countOf(spec?.ordinals?.start) ?? 0, count: countOf(spec?.replicas) },
    }),
  templateOf: ({ spec }) => spec?.template,
});
