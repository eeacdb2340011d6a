import { dnsEgressBlocked } from './dns-egress-blocked.js';
import { dnsServiceHijack } from './dns-service-hijack.js';
import { dnsUnreachable } from './dns-unreachable.js';
import { etcdSanMissing } from './etcd-san-missing.js';
import { externalName } from './external-name.js';
import { nameShadowing } from './name-shadowing.js';
import { podAddressConflict } from './pod-address-conflict.js';
import { ptrAmbiguous } from './ptr-ambiguous.js';
import { ptrSquatting } from './ptr-squatting.js';
import { ptrTakeover } from './ptr-takeover.js';
import { recordInvalid } from './record-invalid.js';
import { recordPinned } from './record-pinned.js';
import { recordStale } from './record-stale.js';
import { recordTakeover } from './record-takeover.js';
import type { Rule } from './rule.js';
import { sliceWithoutService } from './slice-without-service.js';

export const rules: readonly Rule[] = [
  ptrTakeover,
  ptrSquatting,
  ptrAmbiguous,
  sliceWithoutService,
  podAddressConflict,
  dnsUnreachable,
  dnsEgressBlocked,
  dnsServiceHijack,
  nameShadowing,
  externalName,
  recordPinned,
  recordInvalid,
  recordTakeover,
  recordStale,
  etcdSanMissing,
];
