import type { Standing } from '../../model/addresses/ownership.js';
import { verdictsOf } from '../../model/addresses/published.js';
import { SERVICE_NAME_LABEL } from '../../resources/discovery/endpoint-slice.js';
import { type Rule, WRITES_AND_AUDIT } from '../rule.js';

/** The rest are errors of the other address rules. */
const TOLERATED: readonly Standing['is'][] = ['rightful', 'uncontested', 'second-name'];

export const sliceWithoutService: Rule<'EndpointSlice'> = {
  id: 'slice-without-service',
  summary: 'An EndpointSlice has no valid service-name label.',
  why:
    'CoreDNS builds each reverse name from that label. Where it is missing or malformed the name is invalid, and ' +
    'CoreDNS stops answering for the address. This is a warning while it hurts only the namespace itself; ' +
    'silencing an address of another is a `ptr-takeover`.',
  fix: `Set the label \`${SERVICE_NAME_LABEL}\` to the name of the slice's Service.`,
  matches: { EndpointSlice: WRITES_AND_AUDIT },
  needs: () => [],
  failClosed: true,
  check(change, context) {
    if (!change.record.silencing) return [];
    const silenced = verdictsOf(change, context).filter(
      ({ claim, standing }) => claim.ready && TOLERATED.includes(standing.is),
    );
    const address = silenced[0]?.claim.address;
    if (address === undefined) return [];
    const fault = change.record.service === '' ? 'is missing' : 'is no DNS label';
    const more = silenced.length > 1 ? ` and ${silenced.length - 1} more` : '';
    return [
      {
        severity: 'warning',
        field: `metadata.labels[${SERVICE_NAME_LABEL}]`,
        harm: `The label ${fault}, which breaks the reverse look-up of ${address}${more}.`,
        fix: "Set it to the name of the slice's Service.",
        address,
        advisory: silenced.every(({ inherited }) => inherited),
      },
    ];
  },
};
