import { publicCnameTarget } from '../../model/public-names/public-records.js';
import { publicationsBy } from '../../model/public-names/publications.js';
import { publicNameInputs, publishers } from '../../model/public-names/publishers.js';
import { defineRule, type Violation } from '../rule.js';
import { onePerKey } from './shared.js';

const FIX = 'Remove the record, or point it at a name that you hold.';

export const recordDangling = defineRule({
  id: 'record-dangling',
  ruleset: 2,
  docs: {
    summary: 'A published CNAME points at a name that no longer exists.',
    why:
      'Whoever registers that name next, as a bucket, a cloud application or a lapsed domain, gets the traffic, and can ' +
      'get certificates for your name. Only `dnsguard audit --resolve` looks, and only NXDOMAIN counts: a target that ' +
      'exists without an address passes. So do private names, such as those under `.internal` or the cluster domain.',
    fix: FIX,
  },
  subjects: publishers,
  operations: ['AUDIT'],
  inputs: { required: [], optional: publicNameInputs },
  check({ record }, context) {
    const { answers, policy } = context;
    if (!answers) return [];
    return onePerKey(
      publicationsBy(context, record).flatMap((own): Violation | [] => {
        const target = publicCnameTarget(own, policy.clusterDomain);
        if (target === undefined || answers.get(target) !== null) return [];
        return {
          key: `${own.name} ${target}`,
          field: own.field,
          severity: 'error',
          message: `${own.name} is a CNAME to ${target}, which does not exist. Whoever claims that name gets the traffic.`,
          fix: FIX,
        };
      }),
    );
  },
});
