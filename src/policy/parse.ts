import { Ajv, type ErrorObject } from 'ajv';
import { Document, isCollection, isMap, isNode, isScalar, LineCounter, parseAllDocuments } from 'yaml';
import { isMapping } from '../meta/schema.js';
import { canonicalAddress } from '../dns/address.js';
import { parseRange } from '../dns/ranges.js';
import { messageOf } from '../text/error.js';
import { buildPolicy, type Policy, type PolicyFile } from './policy.js';
import { type KnownIds, policySchema } from './schema.js';

const formats = {
  cidr: (text: string) => parseRange(text) !== undefined,
  address: (text: string) => canonicalAddress(text) !== undefined,
  date: (text: string) => !Number.isNaN(Date.parse(text)) && new Date(text).toISOString().slice(0, 10) === text,
};

/** Throws an error with one `file:line:column: field: cause` line for each fault. */
export function parsePolicy(text: string, file: string, ids: KnownIds): Policy {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false, logLevel: 'error' });
  const fail = (faults: readonly Fault[]): never => {
    const lines = faults
      .toSorted((a, b) => a.offset - b.offset)
      .map(({ offset, cause }) => {
        const { line, col } = text === '' ? { line: 1, col: 1 } : lineCounter.linePos(offset);
        return `${file}:${line}:${col}: ${cause}`;
      });
    throw new Error(lines.join('\n'));
  };

  const [syntax] = documents.flatMap(({ errors }) => errors);
  if (syntax) fail([{ offset: syntax.pos[0], cause: syntax.message }]);
  const [document = new Document(), second] = documents.filter(
    ({ contents }) => !isScalar(contents) || contents.value !== null,
  );
  if (second) fail([{ offset: second.range[0], cause: 'a policy is a single YAML document' }]);
  let content: unknown;
  try {
    content = document.toJS({ reviver: normalise }) ?? {};
  } catch (error) {
    fail([{ offset: 0, cause: messageOf(error) }]);
  }

  const ajv = new Ajv({ allErrors: true, verbose: true, formats, validateSchema: false, strictTypes: false });
  const isValid = ajv.compile<PolicyFile>(policySchema(ids));
  if (isValid(content)) return buildPolicy(content);
  const errors = (isValid.errors ?? []).filter(
    ({ keyword, schemaPath }) => keyword !== 'propertyNames' && !/\/(any|one)Of\//.test(schemaPath),
  );
  return fail(errors.map((error) => faultOf(error, document)));
}

/** A section left empty reads as left out, and a mode of `false` as `off`. */
function normalise(key: unknown, value: unknown): unknown {
  if (key === 'mode' && value === false) return 'off';
  if (key === 'rules' && isMapping(value)) {
    return Object.fromEntries(Object.entries(value).map(([id, mode]) => [id, mode === false ? 'off' : mode]));
  }
  // Only at the top: an empty condition inside an exemption or a grant must not widen it.
  if (key === '' && isMapping(value))
    return Object.fromEntries(Object.entries(value).filter(([, child]) => child !== null));
  return value;
}

interface Fault {
  readonly offset: number;
  readonly cause: string;
}

function faultOf(error: ErrorObject, document: Document): Fault {
  const { additionalProperty } = error.params as { additionalProperty?: string };
  const path = error.instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
    .concat(additionalProperty ?? error.propertyName ?? []);
  const field = path.map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`)).join('');
  return { offset: offsetOf(document, path), cause: `${field.slice(1) || 'the policy'}: ${causeOf(error)}` };
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  object: 'a mapping',
  array: 'a list',
  string: 'a string',
  integer: 'a whole number',
  boolean: 'true or false',
};

function causeOf({ keyword, params, parentSchema, message }: ErrorObject): string {
  const { title, properties } = parentSchema as { title?: string; properties?: object };
  const { allowedValues, missingProperty, type } = params as {
    allowedValues?: unknown[];
    missingProperty?: string;
    type?: string;
  };
  if (keyword === 'additionalProperties')
    return `unknown key; expected one of ${Object.keys(properties ?? {}).join(', ')}`;
  if (missingProperty) return `needs the key "${missingProperty}"`;
  if (allowedValues?.length === 1 && typeof allowedValues[0] === 'number')
    return `must be the number ${allowedValues[0]}`;
  if (allowedValues) return `must be one of ${allowedValues.filter(Boolean).join(', ')}`;
  if (type) return `must be ${TYPE_NAMES[type] ?? type}`;
  if (keyword === 'minItems' || keyword === 'minProperties') return 'must not be empty';
  return title ? `must be ${title}` : (message ?? 'is invalid');
}

/** Where the deepest step of the path that the text spells out begins. */
function offsetOf(document: Document, path: readonly string[]): number {
  const step = path.at(-1);
  if (step === undefined) return document.contents?.range?.[0] ?? 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node: unknown = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === step)?.key
    : isCollection(parent) && parent.get(step, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
