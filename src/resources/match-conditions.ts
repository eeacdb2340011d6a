// CEL for a resource's `matchCondition`. The API server evaluates it, so a write that fails it costs no call.

/** The object is new, or differs in one of these fields, such as `spec.template`. A field may be absent. */
export function changes(...fields: readonly string[]): string {
  const differences = fields.map((field) => {
    const path = field.replaceAll('.', '.?');
    return `object.?${path} != oldObject.?${path}`;
  });
  return `(${['oldObject == null', ...differences].join(' || ')})`;
}

/** No controller made the object from a template, which was judged when it was written. */
export const HAS_NO_CONTROLLER =
  '!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))';
