import { verdictsOf } from '../../model/addresses/published.js';
import { claimProblem, forClaims } from './claim-problem.js';
import { type Rule, WRITES_AND_AUDIT } from '../rule.js';

export const ptrSquatting: Rule<'Endpoints' | 'EndpointSlice' | 'Service'> = {
  id: 'ptr-squatting',
  summary: 'An object lists an address of the pod network that no pod has.',
  why:
    'The next pod to get the address, in whichever namespace, would inherit the claim in its reverse look-up. ' +
    'Without this rule one namespace could list every free address, and be part of the name of every future pod.',
  fix:
    "Remove the address, or give the Service a selector so that its endpoints follow its pods. If the Nodes' podCIDRs " +
    'are not really the pod network, an administrator corrects `podNetwork` in the policy.',
  matches: { Endpoints: WRITES_AND_AUDIT, EndpointSlice: WRITES_AND_AUDIT, Service: WRITES_AND_AUDIT },
  needs: forClaims('Pod', 'Node'),
  failClosed: true,
  check: (change, context) =>
    verdictsOf(change, context)
      .filter(({ standing }) => standing.is === 'unassigned')
      .map((verdict) =>
        claimProblem(verdict, {
          severity: 'error',
          harm:
            `${verdict.claim.address} is in the pod network, and no pod has it; the next pod to get it would resolve ` +
            `back to a name in namespace ${change.record.namespace}.`,
          fix: change.kind === 'Service' ? 'Remove it.' : 'Remove it, or give the Service a selector.',
          restsOn: 'Pod',
        }),
      ),
};
