import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';
import { LargeInteger, looksTyped } from './scalars.js';

const escapeCharacter = (character: string): string =>
  `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, '0')}`;

// js-yaml quotes a string that any implicit type would claim, and prints an implicit type's `represent` as it is.
const SCHEMA = DEFAULT_SCHEMA.extend({
  implicit: [
    new Type('kubectl-scalar', {
      kind: 'scalar',
      resolve: looksTyped,
      instanceOf: LargeInteger,
      represent: (value) => (value as LargeInteger).digits,
    }),
    // js-yaml escapes control characters, but not those that reorder or hide text.
    new Type('invisible-text', {
      kind: 'scalar',
      resolve: () => false,
      predicate: (value: unknown) => typeof value === 'string' && /\p{Cf}/u.test(value),
      represent: (value) => JSON.stringify(value).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\ufffe\uffff]/gu, escapeCharacter),
    }),
  ],
});

/** YAML that kubectl reads back unchanged. */
export function toYaml(object: object): string {
  return dump(object, { schema: SCHEMA, noRefs: true, noArrayIndent: true, lineWidth: -1 });
}

export function toYamlDocument(object: object): string {
  return `---\n${toYaml(object)}`;
}
