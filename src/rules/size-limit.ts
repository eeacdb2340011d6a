import { heldBy } from '../cache/store.js';
import type { Resource } from '../resources/resource.js';
import { defineRule, type Rule, WRITES_AND_AUDIT } from './rule.js';

export const SIZE_LIMIT = 'size-limit';

const figure = (count: number): string => count.toLocaleString('en-US');

/** It covers whatever the other rules read, and causes no watch or webhook of its own. */
export function sizeLimitOn(resources: readonly Resource[]): Rule {
  const limited = resources.filter(({ limit }) => limit);
  return defineRule({
    id: SIZE_LIMIT,
    ruleset: 1,
    docs: {
      summary: 'An object, or its namespace, is larger than dnsguard will judge.',
      why:
        'Without limits, one namespace could use up the time and memory that every other namespace depends on. They lie ' +
        'well above what real software writes. The cache leaves out the contents of a stored object that is past one, ' +
        'so no other rule sees them. In an object with very long text, every 512 characters count as one. ' +
        'Where the address rules are enforced, their objects are refused whatever the mode of this rule.',
      fix: 'Split the object, or delete objects that the namespace no longer needs.',
    },
    subjects: limited,
    operations: WRITES_AND_AUDIT,
    inputs: { required: [], optional: limited },
    check({ resource, record, operation }, { cache }) {
      const { limit } = resource;
      const { size, namespace, name, leftOut } = record;
      if (!limit || !size) return [];
      const isTooLarge = size > limit.perObject;
      const total = cache.sizeOf(resource, namespace) - heldBy(cache.get(resource, namespace, name)) + size;
      if (!leftOut && total <= limit.perNamespace) return [];

      const where = namespace === '' ? 'the cluster' : `namespace ${namespace}`;
      const excess = isTooLarge
        ? `This object has ${figure(size)} ${limit.unit}, past the limit of ${figure(limit.perObject)} for one ${resource.id}.`
        : `With this object's ${figure(size)}, the ${resource.plural} of ${where} pass the limit of ${figure(limit.perNamespace)} ${limit.unit}.`;
      return [
        {
          // No other rule reads an object that is too large, so any change to it counts as new.
          key: isTooLarge ? (leftOut ?? '') : 'namespace',
          degree: size,
          severity: 'error',
          field: limit.field ?? 'spec',
          message: operation === 'AUDIT' ? `${excess} dnsguard leaves them out of its cache.` : excess,
          fix: isTooLarge ? 'Split it into smaller objects.' : `Delete ${resource.plural} that are no longer needed.`,
        },
      ];
    },
  });
}
