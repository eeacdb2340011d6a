import { dnsEgressBlocked } from './network-policies/dns-egress-blocked.js';
import { dnsServiceHijack } from './cluster-dns/dns-service-hijack.js';
import { dnsUnreachable } from './network-policies/dns-unreachable.js';
import { etcdSanMissing } from './etcd/etcd-san-missing.js';
import { externalName } from './names/external-name.js';
import { nameShadowing } from './names/name-shadowing.js';
import { podAddressConflict } from './ptr/pod-address-conflict.js';
import { ptrAmbiguous } from './ptr/ptr-ambiguous.js';
import { ptrSquatting } from './ptr/ptr-squatting.js';
import { ptrTakeover } from './ptr/ptr-takeover.js';
import { recordInvalid } from './records/record-invalid.js';
import { recordPinned } from './records/record-pinned.js';
import { recordStale } from './records/record-stale.js';
import { recordTakeover } from './records/record-takeover.js';
import type { Rule } from './rule.js';
import { sliceWithoutService } from './ptr/slice-without-service.js';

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
