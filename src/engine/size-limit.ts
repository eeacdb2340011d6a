// The stage before the rules. To users it is one of them, with a mode and exemptions.
import type { Cache } from '../cache/cache.js';
import { heldBy } from '../cache/store.js';
import type { Change } from '../model/context.js';
import type { RuleInfo, Violation } from '../rules/rule.js';

export const sizeLimit: RuleInfo = {
  id: 'size-limit',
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
};

const figure = (count: number): string => count.toLocaleString('en-US');

export function checkSize({ resource, record, operation }: Change, { cache }: { cache: Cache }): Violation[] {
  const { limit } = resource;
  const { size, namespace, name, leftOut } = record;
  if (!limit || !size || operation === 'DELETE') return [];
  const isTooLarge = size > limit.perObject;
  const total = cache.sizeOf(resource, namespace) - heldBy(cache.get(resource, namespace, name)) + size;
  if (!leftOut && total <= limit.perNamespace) return [];

  const where = namespace === '' ? 'the cluster' : `namespace ${namespace}`;
  const excess = isTooLarge
    ? `This object has ${figure(size)} ${limit.unit}, past the limit of ${figure(limit.perObject)} for one ${resource.id}.`
    : `With this object's ${figure(size)}, the ${resource.plural} of ${where} pass the limit of ${figure(limit.perNamespace)} ${limit.unit}.`;
  return [
    {
      // No rule reads an object that is too large, so any change to it counts as new.
      key: isTooLarge ? (leftOut ?? '') : 'namespace',
      degree: size,
      severity: 'error',
      field: limit.field ?? ['spec'],
      message: operation === 'AUDIT' ? `${excess} dnsguard leaves them out of its cache.` : excess,
      fix: isTooLarge ? 'Split it into smaller objects.' : `Delete ${resource.plural} that are no longer needed.`,
    },
  ];
}
