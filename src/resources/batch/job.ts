import type { V1Job } from '@kubernetes/client-node';
import { record } from '../../meta/object.js';
import { fields, list, numberOrText, type Parsed, type SchemaOf, text } from '../../meta/schema.js';
import { changes, HAS_NO_CONTROLLER } from '../match-conditions.js';
import { hasController, metadataWithOwners } from '../owners.js';
import { podTemplate, podTemplateOf } from '../pod-template.js';
import { countOf, defineWorkload, type Ordinals, type WorkloadRecord } from '../workload.js';

export const jobSpec = fields({ completionMode: text, completions: numberOrText, template: podTemplate });

export function ordinalsOfJob(spec: Parsed<typeof jobSpec> | null | undefined): Ordinals | undefined {
  return spec?.completionMode === 'Indexed' ? { start: 0, count: countOf(spec.completions) } : undefined;
}

const schema = fields({
  metadata: metadataWithOwners,
  spec: jobSpec,
  status: fields({ conditions: list(fields({ type: text, status: text })) }),
}) satisfies SchemaOf<V1Job>;

export const jobs = defineWorkload({
  group: 'batch',
  kind: 'Job',
  matchCondition: `${HAS_NO_CONTROLLER} && ${changes('spec.template')}`,
  schema,
  transform({ metadata, spec, status }): WorkloadRecord<'Job'> {
    const hasEnded = status?.conditions?.some(
      (one) => (one.type === 'Complete' || one.type === 'Failed') && one.status === 'True',
    );
    const isSettled = hasEnded === true || hasController(metadata);
    const template = podTemplateOf(spec?.template, ['spec', 'template', 'spec']);
    return record('Job', metadata, {
      template: isSettled ? { ...template, hosts: [], otherHosts: [], configMaps: [], secrets: [] } : template,
      ordinals: ordinalsOfJob(spec),
      isSettled,
    });
  },
  templateOf: ({ spec }) => spec?.template,
});
