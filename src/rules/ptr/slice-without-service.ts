import { ADDRESS_INPUTS } from '../../model/addresses/holders.js';
import type { Ownership } from '../../model/addresses/ownership.js';
import { verdictsOf } from '../../model/addresses/verdicts.js';
import { endpointSlices, SERVICE_NAME_LABEL } from '../../resources/discovery/endpoint-slice.js';
import { defineRule, WRITES_AND_AUDIT } from '../rule.js';

/** The rest are errors of the other address rules. */
const TOLERATED: readonly Ownership['is'][] = ['own', 'uncontested', 'second-name'];

export const sliceWithoutService = defineRule({
  id: 'slice-without-service',
  ruleset: 1,
  docs: {
    summary: 'An EndpointSlice has no valid service-name label.',
    why:
      'CoreDNS builds each reverse name from that label. Where it is missing or malformed the name is invalid, and ' +
      'CoreDNS stops answering for the address. This is a warning while it hurts only the namespace itself; ' +
      'silencing an address of another is a `ptr-takeover`.',
    fix: `Set the label \`${SERVICE_NAME_LABEL}\` to the name of the slice's Service.`,
  },
  subjects: [endpointSlices],
  operations: WRITES_AND_AUDIT,
  inputs: { required: ADDRESS_INPUTS },
  failClosed: true,
  check(change, context) {
    if (!change.record.silencing) return [];
    const silenced = verdictsOf(change, context).filter(
      ({ entry, ownership }) => entry.at.ready && TOLERATED.includes(ownership.is),
    );
    const address = silenced[0]?.entry.address;
    if (address === undefined) return [];
    const fault = change.record.service === '' ? 'is missing' : 'is no DNS label';
    const more = silenced.length > 1 ? ` and ${silenced.length - 1} more` : '';
    return [
      {
        key: 'label',
        degree: silenced.length,
        severity: 'warning',
        field: ['metadata', 'labels', { key: SERVICE_NAME_LABEL }],
        message: `The label ${fault}, which breaks the reverse look-up of ${address}${more}.`,
        fix: "Set it to the name of the slice's Service.",
        address,
      },
    ];
  },
});
