import { selects } from '../meta/selectors.js';
import { matchesAny } from '../policy/matching.js';
import { fillPlaceholders } from '../policy/placeholders.js';
import type { AnnotationEntry } from '../policy/sections/mutations.js';
import { type ServiceRecord, services } from '../resources/core/service.js';
import { defaultAnnotation, defineMutation } from './mutation.js';

export const serviceAnnotations = defineMutation({
  id: 'service-annotations',
  docs: {
    summary: "Adds the annotations of the policy's `serviceAnnotations` to a new Service.",
    why: 'DNS conventions, such as a record name for each Service, then need not be repeated in every manifest.',
  },
  subjects: [services],
  operations: ['CREATE'],
  inputs: { required: [] },
  edits({ record }, { policy }) {
    const values = { name: record.name, namespace: record.namespace, clusterDomain: policy.clusterDomain };
    return policy.serviceAnnotations
      .filter((entry) => applies(entry, record))
      .flatMap((entry) => Object.entries(entry.annotations))
      .map(([key, value]) =>
        record.name === '' && value.includes('{name}')
          ? { warn: `${key} was not added: its value needs the Service's name, which is yet to be generated.` }
          : defaultAnnotation(key, fillPlaceholders(value, values)),
      );
  },
});

function applies({ match = {} }: AnnotationEntry, service: ServiceRecord): boolean {
  return (
    matchesAny(match.namespaces, service.namespace) &&
    selects(match.selector ?? {}, service.labels) &&
    (match.types?.includes(service.type) ?? true) &&
    (match.headless ?? service.headless) === service.headless
  );
}
