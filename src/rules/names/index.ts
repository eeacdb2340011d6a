import { externalName } from './external-name.js';
import { nameShadowing } from './name-shadowing.js';
import type { Rule } from '../rule.js';

export const nameRules: readonly Rule[] = [nameShadowing, externalName];
