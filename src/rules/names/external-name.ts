import { canonicalAddress } from '../../dns/address.js';
import { refOf } from '../../meta/object.js';
import { type Context, describeParty } from '../../model/context.js';
import { aliasLoop } from '../../model/resolver/alias-loop.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { listed } from '../../text/phrases.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

const field = ['spec', 'externalName'];

export const externalName = defineRule({
  id: 'external-name',
  ruleset: 1,
  docs: {
    summary: 'An ExternalName leads back to itself, or is an IP address.',
    why:
      'An ExternalName is served as a CNAME. One that leads back to itself never resolves. Through other Services that is ' +
      "an error; directly it is a warning, since Knative writes such a placeholder. A CNAME can't point at an IP address, so that gives no answer either. It is a " +
      'warning, because some ingress controllers read the field themselves.',
    fix: 'Point it at a real name. For a fixed address, use a Service without a selector and an EndpointSlice.',
  },
  subjects: [services],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [services] },
  check: ({ record }, context) => violationsOf(record, context),
});

function violationsOf(service: ServiceRecord, context: Context<typeof services>): Violation[] {
  if (service.externalName === undefined) return [];
  if (canonicalAddress(service.externalName) !== undefined) {
    const message = `${service.externalName} is an address where DNS needs a name, so look-ups of this Service fail.`;
    return [
      {
        key: service.externalName,
        severity: 'warning',
        field,
        message,
        fix: 'Use a Service without a selector, and list the address in an EndpointSlice.',
      },
    ];
  }
  const loop = aliasLoop(service, context);
  if (!loop) return [];
  const way = loop.length > 0 ? ` through ${listed(loop.map((other) => describeParty(other, service, context)))}` : '';
  return [
    {
      key: service.externalName,
      // Knative's route controller first makes an ExternalName that points at itself, and stops if it is refused.
      severity: loop.length > 0 ? 'error' : 'warning',
      field,
      message: `${service.externalName} leads back to this Service${way}, so it never resolves.`,
      fix: 'Point it at the name of the real server.',
      ...(loop[0] && { other: refOf(loop[0]) }),
    },
  ];
}
