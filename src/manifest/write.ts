import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';
import { LargeInteger, looksTyped } from './scalars.js';

// A string is quoted if any implicit type of the schema would claim it, so this one adds kubectl's to the usual ones.
const SCHEMA = DEFAULT_SCHEMA.extend({
  implicit: [
    new Type('kubectl-scalar', {
      kind: 'scalar',
      resolve: looksTyped,
      instanceOf: LargeInteger,
      represent: (value) => (value as LargeInteger).digits,
    }),
  ],
});

/** One YAML document, with its separator, that kubectl reads back unchanged. */
export function toYamlDocument(object: object): string {
  return `---\n${dump(object, { schema: SCHEMA, noRefs: true, noArrayIndent: true, lineWidth: -1 })}`;
}
