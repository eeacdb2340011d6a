import { FAILSAFE_SCHEMA, Type } from 'js-yaml';

/** An int64 that a JavaScript number would round. Kept as digits, so that it is written back unchanged. */
export class LargeInteger {
  constructor(readonly digits: string) {}

  toJSON(): number {
    return Number(this.digits);
  }
}

/** What an unquoted `<<` becomes. No input holds a NUL, and a serial number keeps several in one mapping apart. */
export const MERGE_KEY_PREFIX = '\0<<';
let mergeKeysSeen = 0;

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

function parseNumber(text: string): number | LargeInteger | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  if (NOT_FINITE.test(text)) return NaN;
  const plain = text.replaceAll('_', '');
  const [, sign, digits] = INTEGER.exec(plain) ?? [];
  if (digits !== undefined && digits.length < 80) {
    const value = BigInt(digits.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
    if (Number.isSafeInteger(Number(value))) return Number(value);
    if (BigInt.asIntN(64, value) === value) return new LargeInteger(String(value));
    if (BigInt.asUintN(64, value) === value) return Number(value);
  }
  return FLOAT.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : undefined;
}

const tag = (name: string): string => `tag:yaml.org,2002:${name}`;

const numberType = (name: string): Type =>
  new Type(tag(name), {
    kind: 'scalar',
    resolve: (text: string | null) => text !== null && parseNumber(text) !== undefined,
    construct: parseNumber,
  });

/**
 * Unquoted scalars as kubectl reads them: YAML 1.1's booleans and octals, but neither its base-60 numbers (which would
 * swallow `2001:0:0:0:0:0:0:1`) nor its timestamps. Unknown tags are ignored.
 */
export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type(tag('null'), {
      kind: 'scalar',
      resolve: (text: string | null) => NULL.test(text ?? ''),
      construct: () => null,
    }),
    new Type(tag('bool'), {
      kind: 'scalar',
      resolve: (text: string) => TRUE.test(text) || FALSE.test(text),
      construct: (text: string) => TRUE.test(text),
    }),
    numberType('int'),
    new Type('merge-key', {
      kind: 'scalar',
      resolve: (text: string) => text === '<<',
      construct: () => `${MERGE_KEY_PREFIX}${mergeKeysSeen++}`,
    }),
  ],
  explicit: [
    numberType('float'),
    new Type(tag('binary'), {
      kind: 'scalar',
      construct: (text: string | null) => Buffer.from(text ?? '', 'base64').toString(),
    }),
    ...(['scalar', 'sequence', 'mapping'] as const).map(
      (kind) => new Type('', { kind, multi: true, construct: (value: unknown) => value ?? '' }),
    ),
  ],
});

/** Whether kubectl would read this text, unquoted, as something other than a string. */
export function looksTyped(text: string): boolean {
  return NULL.test(text) || TRUE.test(text) || FALSE.test(text) || text === '<<' || parseNumber(text) !== undefined;
}
