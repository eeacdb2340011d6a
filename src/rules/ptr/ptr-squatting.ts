import { rangeContains } from '../../dns/ranges.js';
import { ADDRESS_INPUTS, type AddressInputs } from '../../model/addresses/holders.js';
import { isSilencing } from '../../model/addresses/ownership.js';
import { isUnowned, newlyMirrored, type Verdict, verdictsOf } from '../../model/addresses/verdicts.js';
import type { Change, Context } from '../../model/context.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { pods } from '../../resources/core/pod.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { serviceCidrs } from '../../resources/networking/service-cidr.js';
import type { Selection } from '../../resources/resource.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';
import { onEntry, onSelector, podsOpenTo } from './address-violation.js';

export const ptrSquatting = defineRule({
  id: 'ptr-squatting',
  ruleset: 1,
  docs: {
    summary: 'An object lists an address of the pod network that no pod has.',
    why:
      'The next pod to get the address, in whichever namespace, would inherit the name in its reverse look-up. ' +
      'Without this rule one namespace could list every free address, and be part of the name of every future pod. ' +
      'From ruleset 3, an ExternalName Service may not drop its selector while its Endpoints list such an address. ' +
      'From ruleset 2, a hostname on a free address of the Service range is a warning: any Service can take that address, and the name is then lost.',
    fix:
      "Remove the address, or give the Service a selector so that its endpoints follow its pods. If the Nodes' podCIDRs " +
      'are not really the pod network, an administrator corrects `podNetwork` in the policy.',
  },
  subjects: [endpoints, endpointSlices, services],
  operations: WRITES_AND_AUDIT,
  inputs: { required: ADDRESS_INPUTS, optional: [serviceCidrs] },
  failClosed: true,
  check(change, context) {
    const verdicts = verdictsOf(change, context);
    const open = verdicts.length > 0 ? podsOpenTo(change, context) : [];
    const { namespace } = change.record;
    const listed = verdicts.flatMap((verdict) => {
      const { entry, source, ownership } = verdict;
      if (ownership.is === 'unassigned') return squatting(verdict, open);
      const isName = entry.hostname !== undefined && entry.at.ready && !isSilencing(source);
      if (!isName || !isUnowned(ownership) || !isInServiceNetwork(entry.address, context)) return [];
      return onEntry(entry, source, {
        severity: 'warning',
        ruleset: 2,
        message: `${entry.address} is in the Service range, and no Service has it; any namespace can take it as a cluster IP, and this hostname is then lost.`,
        fix: 'Use an address outside the Service range, or give this one to a Service of this namespace first.',
        restsOn: [{ resource: services, namespace }],
      });
    });
    return change.kind === 'Service' ? [...listed, ...throughEndpoints(change, context)] : listed;
  },
});

function squatting({ entry, source }: Verdict, open: readonly Selection[]): Violation {
  return onEntry(entry, source, {
    severity: 'error',
    message:
      `${entry.address} is in the pod network, and no pod has it; the next pod to get it would resolve ` +
      `back to a name in namespace ${source.namespace}.`,
    fix: source.kind === 'Service' ? 'Remove it.' : 'Remove it, or give the Service a selector.',
    restsOn: open,
  });
}

/**
 * An address that looks free may be a pod's that the watch has yet to deliver. Only an ExternalName is judged for that:
 * an ordinary Service's Endpoints trail its pods, and a new Service may find those that Patroni left and will rewrite.
 */
function throughEndpoints(change: Change<ServiceRecord>, context: Context<AddressInputs>): Violation[] {
  if (change.previous?.type !== 'ExternalName') return [];
  const open = [{ resource: pods, namespace: change.record.namespace }];
  return newlyMirrored(change, context)
    .filter(({ ownership }) => ownership.is === 'unassigned')
    .map((verdict) => ({ ...onSelector(squatting(verdict, open), verdict.source), ruleset: 3 }));
}

function isInServiceNetwork(address: string, { cache, policy }: Context<typeof serviceCidrs>): boolean {
  if (policy.index.serviceNetwork.around(address).length > 0) return true;
  return [...cache.list(serviceCidrs)].some(({ ranges }) => ranges.some((range) => rangeContains(range, address)));
}
