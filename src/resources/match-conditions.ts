// CEL for a resource's `matchCondition`. The API server evaluates it, so a write that fails it costs no call.

/** A field such as `spec.template`, which may be absent, is not as it was. */
export function differ(field: string): string {
  const path = field.replaceAll('.', '.?');
  return `object.?${path} != oldObject.?${path}`;
}

/** The object is new, or differs in one of these fields. */
export function changes(...fields: readonly string[]): string {
  return `(${['oldObject == null', ...fields.map(differ)].join(' || ')})`;
}

// These fit a Scale too, which leaves out a count of 0.
const replicasOf = (object: string): string => `${object}.?spec.?replicas.orValue(0)`;
export const SCALES_DOWN = `(oldObject != null && ${replicasOf('object')} < ${replicasOf('oldObject')})`;
export const SCALES_TO_ZERO = `(${SCALES_DOWN} && ${replicasOf('object')} == 0)`;

/** No controller made the object from a template, which was judged when it was written. */
export const HAS_NO_CONTROLLER =
  '!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))';
