import { ADDRESS_INPUTS } from '../../model/addresses/holders.js';
import type { Ownership } from '../../model/addresses/ownership.js';
import { ptrName } from '../../model/addresses/published.js';
import { verdictsOf } from '../../model/addresses/verdicts.js';
import { describeParty } from '../../model/context.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { defineRule, WRITES_AND_AUDIT } from '../rule.js';
import { onEntry } from './address-violation.js';

const WORDING: Partial<Record<Ownership['is'], { readonly relation: string; readonly fix: string }>> = {
  'beside-foreign-name': {
    relation: 'named',
    fix: 'If anything checks that name, use an ExternalName Service instead.',
  },
  'beside-foreign-address': { relation: 'also listed', fix: "Don't rely on this hostname coming first." },
  'second-name': { relation: 'also named', fix: 'Give the address a hostname in only one of the two.' },
};

export const ptrAmbiguous = defineRule({
  id: 'ptr-ambiguous',
  ruleset: 1,
  docs: {
    summary: 'An outside address that has a hostname gets a second reverse name.',
    why:
      'A resolver that returns a single name may then return either. It is only a warning, because a denial would let ' +
      'one hostname lock every other namespace out of a shared server.',
    fix: 'Give the address a hostname in one object, and let the others reach it through an ExternalName Service.',
  },
  subjects: [endpoints, endpointSlices],
  operations: WRITES_AND_AUDIT,
  inputs: { required: ADDRESS_INPUTS },
  failClosed: true,
  check: (change, context) =>
    verdictsOf(change, context).flatMap(({ entry, source, ownership }) => {
      const wording = WORDING[ownership.is];
      if (!wording || !entry.at.ready || !('other' in ownership)) return [];
      const { policy } = context;
      return onEntry(entry, source, {
        severity: 'warning',
        message:
          `${entry.address} is ${wording.relation} by ${describeParty(ownership.other, source, context)}; its reverse ` +
          `look-up would return both that name and ${ptrName(entry, source, policy.clusterDomain)}, in either order.`,
        fix: wording.fix,
        other: ownership.other,
      });
    }),
});
