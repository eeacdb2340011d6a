import type { Rule } from './rule.js';

export const etcdRules: readonly Rule[] = [];
