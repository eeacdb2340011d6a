import { isSameObject } from '../../meta/object.js';
import { podsOwning } from '../../model/addresses/holders.js';
import { describeParty } from '../../model/context.js';
import { podIPsOf, pods } from '../../resources/core/pod.js';
import { defineRule, indexes } from '../rule.js';

export const podAddressConflict = defineRule({
  id: 'pod-address-conflict',
  ruleset: 1,
  docs: {
    summary: 'Two live pods have the same address.',
    why:
      "dnsguard takes a pod's status as proof that its namespace owns an address. Two live pods on one address mean a " +
      'fault in the network plugin, a Node that is gone, or a forged status. Only an audit sees this: pods never reach the webhook.',
    fix: 'Delete the pod that does not really have the address, and check who may write `pods/status`.',
  },
  subjects: [pods],
  operations: ['AUDIT'],
  inputs: { required: [pods] },
  dependencies: [{ changed: indexes(pods, 'address'), affected: indexes(pods, 'address') }],
  check({ record }, context) {
    if (record.finished || record.hostNetwork || record.deleting) return [];
    return podIPsOf(record).flatMap((address, i) => {
      const other = podsOwning(address, context.cache).find((pod) => !isSameObject(pod, record));
      if (!other) return [];
      return {
        key: address,
        severity: 'error',
        field: ['status', 'podIPs', i],
        message: `${address} also belongs to ${describeParty(other, record, context)}; either pod's Services can put their name in its reverse look-up.`,
        fix: 'Delete the pod that does not really have it.',
        address,
        conflictsWith: other,
      };
    });
  },
});
