import { knownIds } from '../../dist/engine/policy.js';
import { policySchema } from '../../dist/policy/schema.js';

export default function generate() {
  return { 'policies/schema.json': `${JSON.stringify(policySchema(knownIds), null, 2)}\n` };
}
