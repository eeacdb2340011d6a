import * as v from 'valibot';
import { Document, isCollection, isMap, isNode, isScalar, LineCounter, parseAllDocuments } from 'yaml';
import { isMapping } from '../meta/schema.js';
import { messageOf } from '../text/error.js';
import { pasteHint } from '../text/paste-hint.js';
import { isValuesFile, policyInConfigMap, policyOfValues } from './chart-forms.js';
import { indexPolicy, type Policy } from './policy.js';
import { type KnownIds, policySchema } from './schema.js';

/**
 * Takes a policy, its ConfigMap, or the chart's values.
 * Throws an error with one `file:line:column: field: cause` line for each fault.
 */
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
  if (syntax) fail([{ offset: syntax.pos[0], cause: syntax.message + pasteHint(text) }]);
  const filled = documents.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  const embedded = policyInConfigMap(filled);
  if (embedded !== undefined) return parsePolicy(embedded, `${file} (its policy.yaml)`, ids);
  const [document = new Document(), second] = filled;
  if (second) fail([{ offset: second.range[0], cause: 'a policy is a single YAML document' }]);
  const isValues = isValuesFile(document);
  let content: unknown;
  try {
    content = withoutEmptySections(isValues ? policyOfValues(document) : (document.toJS() ?? {}));
  } catch (error) {
    fail([{ offset: 0, cause: messageOf(error) }]);
  }

  const result = v.safeParse(policySchema(ids), content);
  if (result.success) return indexPolicy(result.output);
  return fail(result.issues.map((issue) => faultOf(issue, document, isValues ? ['policy'] : [])));
}

/** Only at the top: an empty condition inside an exemption or a grant must not widen it. */
function withoutEmptySections(content: unknown): unknown {
  return isMapping(content) ? Object.fromEntries(Object.entries(content).filter(([, one]) => one !== null)) : content;
}

interface Fault {
  readonly offset: number;
  readonly cause: string;
}

function faultOf(
  { type, message, input, expected, path: steps }: v.BaseIssue<unknown>,
  document: Document,
  root: readonly string[],
): Fault {
  const path = [...root, ...(steps?.map(({ key }) => String(key)) ?? [])];
  const missing = type === 'object_with_rest' ? path.pop() : undefined;
  const cause = missing ? `needs the key "${missing}"` : type === 'never' ? message : `must be ${message}`;
  // Valibot writes what it expected as `number`, or as `(1 | 2 | "latest")`.
  const isQuotedNumber =
    typeof input === 'string' &&
    /^\d+$/.test(input) &&
    expected?.split(/[(| )]/).some((one) => [input, 'number'].includes(one));
  const field = path.map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`)).join('');
  return {
    offset: offsetOf(document, path),
    cause: `${field.slice(1) || 'the policy'}: ${cause}${isQuotedNumber ? ', without quotes' : ''}`,
  };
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
