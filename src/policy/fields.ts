// The pieces of the policy's schema. Each title completes the sentence "must be ...".
import { type Entries, type Keys, keys, list, oneOf, optional, type Schema, textMap } from '../meta/schema.js';

export const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';

export const string: Schema<string> = { type: 'string' };
export const matching = (title: string, pattern: string): Schema<string> => ({ ...string, pattern, title });
export const integer = (minimum: number, maximum: number): Schema<number> => ({ type: 'integer', minimum, maximum });
export const some = <T>(item: Schema<T>): Schema<readonly T[]> => ({ ...list(item), minItems: 1 });

/** A mapping in which an unknown key is an error. `together` has what must hold of several keys, with a title. */
export function mapping<E extends Entries>(entries: E, together?: object): Schema<Keys<E>> {
  return { ...keys(entries), additionalProperties: false, ...together };
}

export const requiring = (...names: string[]): Schema[] => names.map((name) => ({ required: [name] }));

/** A key with its default and its description. Those also make policies/default.yaml and the reference. */
export function key<T>(description: string, schema: Schema<T>, fallback: unknown): Schema<T> {
  return { ...schema, description, default: fallback };
}

export const text = matching('some text', '\\S');
export const label = matching('a lower-case DNS label', `^${LABEL}$`);
export const domain = matching('a lower-case domain name without a final dot', `^${LABEL}(\\.${LABEL})*$`);
export const namespacePattern = matching('a namespace name, in which * matches anything', '^[-a-z0-9*]+$');
export const namespaces = some(namespacePattern);
export const cidr: Schema<string> = { ...string, title: 'an IP address or a CIDR range', format: 'cidr' };
export const address: Schema<string> = { ...string, title: 'an IP address', format: 'address' };

/** Why an exception is made, and the last day on which it holds, in UTC. */
export const justified = {
  reason: text,
  expires: optional({ ...string, title: 'a date such as 2030-01-31', format: 'date' }),
};

const expression = mapping({
  key: text,
  operator: oneOf(['In', 'NotIn', 'Exists', 'DoesNotExist']),
  values: optional(list(string)),
});
export const selector = mapping({ matchLabels: optional(textMap), matchExpressions: optional(list(expression)) });
