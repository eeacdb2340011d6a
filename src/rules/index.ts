import { clusterDnsRules } from './cluster-dns/index.js';
import { etcdRules } from './etcd/index.js';
import { nameRules } from './names/index.js';
import { networkPolicyRules } from './network-policies/index.js';
import { ptrRules } from './ptr/index.js';
import { recordRules } from './records/index.js';
import type { Rule } from './rule.js';
import { sizeLimitOn } from './size-limit.js';
import { workloadRules } from './workloads/index.js';

const others: readonly Rule[] = [
  ...ptrRules,
  ...networkPolicyRules,
  ...clusterDnsRules,
  ...nameRules,
  ...workloadRules,
  ...recordRules,
  ...etcdRules,
];

const read = others.flatMap(({ subjects, inputs }) => [...subjects, ...inputs.required, ...(inputs.optional ?? [])]);

export const rules: readonly Rule[] = [...others, sizeLimitOn([...new Set(read)])];
