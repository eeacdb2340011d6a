import { describeParty } from '../../model/context.js';
import { isOlder, refOf } from '../../meta/object.js';
import { owningPods } from '../../cache/cache.js';
import type { Rule } from '../rule.js';

export const podAddressConflict: Rule<'Pod'> = {
  id: 'pod-address-conflict',
  summary: 'Two live pods have the same address.',
  why:
    "dnsguard takes a pod's status as proof that its namespace owns an address. Two live pods on one address mean a " +
    'fault in the network plugin, a Node that is gone, or a forged status. Only an audit sees this: pods never reach the webhook.',
  fix: 'Delete the pod that does not really have the address, and check who may write `pods/status`.',
  matches: { Pod: ['AUDIT'] },
  needs: () => ['Pod'],
  check({ record }, { view, policy }) {
    if (record.finished || record.hostNetwork || record.deleting) return [];
    return record.addresses.flatMap((address, i) => {
      const other = owningPods(view.holders(address)).find((pod) => isOlder(pod, record));
      if (!other) return [];
      return {
        severity: 'error',
        field: `status.podIPs[${i}]`,
        harm: `${address} also belongs to ${describeParty(other, record, policy)}; either pod's Services can name it.`,
        fix: 'Delete the pod that does not really have it.',
        address,
        other: refOf(other),
      };
    });
  },
};
