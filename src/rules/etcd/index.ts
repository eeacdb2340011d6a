import { etcdSanMissing } from './etcd-san-missing.js';
import type { Rule } from '../rule.js';

export const etcdRules: readonly Rule[] = [etcdSanMissing];
