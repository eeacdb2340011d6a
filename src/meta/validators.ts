import type { ValidateFunction } from 'ajv';
import validatorsWith from '../../generated/validators.js';
import { canonicalAddress } from '../dns/address.js';
import { parseRange } from '../dns/ranges.js';
import { digestOf } from '../text/digest.js';

const byDigest = validatorsWith({
  address: (text) => canonicalAddress(text) !== undefined,
  cidr: (text) => parseRange(text) !== undefined,
  date: (text) => !Number.isNaN(Date.parse(text)) && new Date(text).toISOString().slice(0, 10) === text,
});
const found = new WeakMap<object, ValidateFunction>();

/** By the schema's digest, so that none is ever checked by the code for an earlier form of it. */
export function validatorOf(schema: object): ValidateFunction {
  const validate = found.get(schema) ?? byDigest[digestOf(schema)];
  if (!validate) throw new Error('a schema has no validator: run `npm run build`');
  if (!found.has(schema)) found.set(schema, validate);
  return validate;
}
