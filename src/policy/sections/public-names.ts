import { integer, justified, key, list, mapping, namespaces, some, text } from '../fields.js';

export const publicNameKeys = {
  recordGrants: key(
    'Public names that several namespaces may publish.',
    list(mapping({ names: some(text), namespaces, ...justified })),
    [],
  ),
  externalDns: key(
    'Settings for external-dns.',
    mapping({
      ttl: key(
        'The TTL for a LoadBalancer Service with a hostname and no TTL of its own.',
        integer(1, 2 ** 31 - 1),
        60,
      ),
    }),
    {},
  ),
};
