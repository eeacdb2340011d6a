import type { V1CronJob } from '@kubernetes/client-node';
import { metadata, record } from '../../meta/object.js';
import { fields, type SchemaOf } from '../../meta/schema.js';
import { changes } from '../match-conditions.js';
import { podTemplateOf } from '../pod-template.js';
import { defineWorkload, type WorkloadRecord } from '../workload.js';
import { jobSpec, ordinalsOfJob } from './job.js';

const schema = fields({
  metadata,
  spec: fields({ jobTemplate: fields({ spec: jobSpec }) }),
}) satisfies SchemaOf<V1CronJob>;

export const cronJobs = defineWorkload({
  group: 'batch',
  kind: 'CronJob',
  matchCondition: changes('spec.jobTemplate.spec.template'),
  schema,
  transform: ({ metadata, spec }): WorkloadRecord<'CronJob'> =>
    record('CronJob', metadata, {
      template: podTemplateOf(spec?.jobTemplate?.spec?.template, ['spec', 'jobTemplate', 'spec', 'template', 'spec']),
      ordinals: ordinalsOfJob(spec?.jobTemplate?.spec),
    }),
  templateOf: ({ spec }) => spec?.jobTemplate?.spec?.template,
});
