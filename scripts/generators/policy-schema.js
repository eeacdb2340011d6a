// The policy's JSON Schema, for editors and for Helm.
import { toJsonSchema } from '@valibot/to-json-schema';
import { knownIds } from '../../dist/engine/policy.js';
import { policySchema } from '../../dist/policy/schema.js';

export function policyJsonSchema() {
  const schema = toJsonSchema(policySchema(knownIds), {
    // A check that JSON Schema can't derive brings its own part, as metadata.
    errorMode: 'ignore',
    overrideSchema: ({ valibotSchema, jsonSchema }) =>
      valibotSchema.type === 'object_with_rest' ? { ...jsonSchema, additionalProperties: false } : undefined,
    overrideAction({ valibotAction: { type, metadata, message }, jsonSchema }) {
      if (type === 'metadata') return { ...jsonSchema, jsonSchema: undefined, ...metadata.jsonSchema };
      // A title completes the sentence "must be ...".
      return type === 'regex' || type === 'check' ? { ...jsonSchema, title: message } : undefined;
    },
  });
  return { ...schema, title: 'a dnsguard policy' };
}

export default function generate() {
  return { 'policies/schema.json': `${JSON.stringify(policyJsonSchema(), null, 2)}\n` };
}
