import { externalName } from './external-name.js';
import { externalNameShadowing } from './external-name-shadowing.js';
import { externalNameTarget } from './external-name-target.js';
import { nameLost } from './name-lost/index.js';
import { nameShadowing } from './name-shadowing.js';
import type { Rule } from '../rule.js';

export const nameRules: readonly Rule[] = [
  nameLost,
  nameShadowing,
  externalName,
  externalNameTarget,
  externalNameShadowing,
];
