import { destinationOf, publicationsBy } from '../../model/public-names/public-records.js';
import { services } from '../../resources/core/service.js';
import { dnsEndpoints } from '../../resources/external-dns/dns-endpoint.js';
import { listed } from '../../text/phrases.js';
import { defineRule, type Violation } from '../rule.js';

export const recordStale = defineRule({
  id: 'record-stale',
  ruleset: 1,
  docs: {
    summary: 'A public name resolves to an address that none of its load balancers has.',
    why:
      'Traffic to that address is lost, or reaches whoever has it now. Only `dnsguard audit --resolve` looks: admission ' +
      "never makes a DNS query. A name behind a proxy or a CDN resolves to that one's addresses, and needs an exemption.",
    fix: 'Remove any pinned addresses so that the record follows the load balancer, and check that external-dns is syncing.',
  },
  subjects: [services, dnsEndpoints],
  operations: ['AUDIT'],
  inputs: { required: [services, dnsEndpoints] },
  check({ record }, { cache, answers }) {
    if (!answers) return [];
    return [...publicationsBy(record)].flatMap(([name, [publication]]) => {
      const destination = destinationOf(name, cache);
      // A look-up that failed proves nothing.
      if (!publication || !destination?.hostnames.every((hostname) => answers.has(hostname))) return [];
      const current = [
        ...destination.addresses,
        ...destination.hostnames.flatMap((hostname) => answers.get(hostname) ?? []),
      ];
      const now = current.length > 0 ? `its targets are now at ${listed(current)}` : 'its targets no longer resolve';
      return (answers.get(name) ?? [])
        .filter((address) => !current.includes(address))
        .map((address): Violation => ({
          key: `${name} ${address}`,
          severity: 'error',
          field: publication.field,
          address,
          message: `${name} resolves to ${address}, but ${now}.`,
          fix: 'Remove any pinned addresses, and check that external-dns is syncing.',
        }));
    });
  },
});
