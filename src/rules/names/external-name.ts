import { type Context, describeParty } from '../../model/context.js';
import { isSameObject, refOf } from '../../meta/object.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import { canonicalAddress } from '../../dns/address.js';
import { listed } from '../../text/phrases.js';
import { excusingInherited } from '../inherited.js';
import { type Problem, type Rule, WRITES_AND_AUDIT } from '../rule.js';

const field = 'spec.externalName';

export const externalName: Rule<'Service'> = {
  id: 'external-name',
  summary: 'An ExternalName leads back to itself, or is an IP address.',
  why:
    'An ExternalName is served as a CNAME. One that leads back to itself, directly or through other Services, never ' +
    "resolves, and is an error. A CNAME can't point at an IP address, so that gives no answer either. It is a " +
    'warning, because some ingress controllers read the field themselves.',
  fix: 'Point it at a real name. For a fixed address, use a Service without a selector and an EndpointSlice.',
  matches: { Service: WRITES_AND_AUDIT },
  needs: ({ record }, { policy }) => (record.externalName?.endsWith(`.svc.${policy.clusterDomain}`) ? ['Service'] : []),
  check: (change, context) => excusingInherited(change, (service) => problemsOf(service, context)),
};

function problemsOf(service: ServiceRecord, context: Context): Problem[] {
  if (service.externalName === undefined) return [];
  if (canonicalAddress(service.externalName) !== undefined) {
    const harm = `${service.externalName} is an address where DNS needs a name, so look-ups of this Service fail.`;
    return [
      {
        severity: 'warning',
        field,
        harm,
        fix: 'Use a Service without a selector, and list the address in an EndpointSlice.',
      },
    ];
  }
  const loop = loopFrom(service, context);
  if (!loop) return [];
  const way =
    loop.length > 0 ? ` through ${listed(loop.map((other) => describeParty(other, service, context.policy)))}` : '';
  return [
    {
      severity: 'error',
      field,
      harm: `${service.externalName} leads back to this Service${way}, so it never resolves.`,
      fix: 'Point it at the name of the real server.',
      ...(loop[0] && { other: refOf(loop[0]) }),
    },
  ];
}

/** The other Services on the way back to this one, or undefined if the way ends elsewhere. */
function loopFrom(start: ServiceRecord, { view, policy }: Context): ServiceRecord[] | undefined {
  const suffix = `.svc.${policy.clusterDomain}`;
  const passed = new Set<ServiceRecord>();
  for (let target = start.externalName; target?.endsWith(suffix);) {
    const [name = '', namespace = '', ...extra] = target.slice(0, -suffix.length).split('.');
    if (extra.length > 0) return undefined;
    if (isSameObject({ kind: 'Service', namespace, name }, start)) return [...passed];
    const next = view.get('Service', namespace, name);
    if (!next || passed.has(next)) return undefined;
    passed.add(next);
    target = next.externalName;
  }
  return undefined;
}
