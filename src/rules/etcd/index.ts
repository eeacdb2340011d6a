import { etcdClientUnready } from './etcd-client-unready.js';
import { etcdMembersUnresolvable } from './etcd-members-unresolvable.js';
import { etcdSanMissing } from './etcd-san-missing.js';
import { etcdSanShort } from './etcd-san-short.js';
import { etcdServiceMissing } from './etcd-service-missing.js';
import type { Rule } from '../rule.js';

export const etcdRules: readonly Rule[] = [
  etcdSanMissing,
  etcdSanShort,
  etcdServiceMissing,
  etcdMembersUnresolvable,
  etcdClientUnready,
];
