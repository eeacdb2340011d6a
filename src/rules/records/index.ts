import { recordInvalid } from './record-invalid.js';
import { recordPinned } from './record-pinned.js';
import { recordStale } from './record-stale.js';
import { recordTakeover } from './record-takeover.js';
import type { Rule } from '../rule.js';

export const recordRules: readonly Rule[] = [recordPinned, recordInvalid, recordTakeover, recordStale];
