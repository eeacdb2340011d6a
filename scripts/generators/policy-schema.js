// The policy's JSON Schema, for editors and for Helm. It is the one that dnsguard validates with.
import { knownIds } from '../../dist/engine/policy.js';
import { policySchema } from '../../dist/policy/schema.js';

export const policyJsonSchema = () => policySchema(knownIds);

export default function generate() {
  return { 'policies/schema.json': `${JSON.stringify(policyJsonSchema(), null, 2)}\n` };
}
