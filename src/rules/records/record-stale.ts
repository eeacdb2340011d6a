import { leadsToHost } from '../../dns/targets.js';
import { staleNames } from '../../model/public-names/public-records.js';
import { type Publication, publicationsBy } from '../../model/public-names/publications.js';
import { publicNameInputs, publishers } from '../../model/public-names/publishers.js';
import { listed } from '../../text/phrases.js';
import { defineRule, type Violation } from '../rule.js';
import { onePerKey } from './shared.js';

export const recordStale = defineRule({
  id: 'record-stale',
  ruleset: 2,
  docs: {
    summary: 'A public name resolves to an address that none of its load balancers has.',
    why:
      'Traffic to that address is lost, or reaches whoever has it now. Only `dnsguard audit --resolve` looks: admission ' +
      "never makes a DNS query. A name behind a proxy or a CDN resolves to that one's addresses, and needs an exemption, " +
      'unless it is marked `cloudflare-proxied`.',
    fix: 'Remove any pinned addresses so that the record follows the load balancer, and check that external-dns is syncing.',
  },
  subjects: publishers,
  operations: ['AUDIT'],
  inputs: { required: [], optional: publicNameInputs },
  check({ record }, context) {
    if (!context.answers) return [];
    const names = staleNames(context);
    return onePerKey(
      publicationsBy(context, record)
        .filter(({ published, targets }) => published && leadsToHost(targets))
        .flatMap((own) => {
          const { stale = [], current = [] } = names.get(own.name) ?? {};
          return stale.map((address) => violation(own, address, current));
        }),
    );
  },
});

function violation(own: Publication, address: string, current: readonly string[]): Violation {
  const now = current.length > 0 ? `its targets are now at ${listed(current)}` : 'its targets no longer resolve';
  return {
    key: `${own.name} ${address}`,
    field: own.field,
    severity: 'error',
    address,
    message: `${own.name} resolves to ${address}, but ${now}.`,
    fix: 'Remove any pinned addresses, and check that external-dns is syncing.',
  };
}
