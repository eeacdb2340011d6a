import { etcdRules } from './etcd-rules.js';
import { podAddressConflict } from './pod-address-conflict.js';
import { ptrAmbiguous } from './ptr-ambiguous.js';
import { ptrSquatting } from './ptr-squatting.js';
import { ptrTakeover } from './ptr-takeover.js';
import type { Rule } from './rule.js';
import { sliceWithoutService } from './slice-without-service.js';

export const rules: readonly Rule[] = [
  ptrTakeover,
  ptrSquatting,
  ptrAmbiguous,
  sliceWithoutService,
  podAddressConflict,
  ...etcdRules,
];
