import { podAddressConflict } from './pod-address-conflict.js';
import { ptrAmbiguous } from './ptr-ambiguous.js';
import { ptrSquatting } from './ptr-squatting.js';
import { ptrTakeover } from './ptr-takeover.js';
import { sliceWithoutService } from './slice-without-service.js';
import type { Rule } from '../rule.js';

export const ptrRules: readonly Rule[] = [
  ptrTakeover,
  ptrSquatting,
  ptrAmbiguous,
  sliceWithoutService,
  podAddressConflict,
];
