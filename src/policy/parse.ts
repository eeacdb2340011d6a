import { Document, isCollection, isMap, isNode, isScalar, LineCounter, parseAllDocuments } from 'yaml';
import { describeType, type Fault, isMapping, read, type Schema, typeOf } from '../meta/schema.js';
import { messageOf } from '../text/error.js';
import { pasteHint } from '../text/paste-hint.js';
import { isValuesFile, policyInConfigMap, policyOfValues, restoreOff } from './chart-forms.js';
import { indexPolicy, type Policy } from './policy.js';
import { type KnownIds, policySchema } from './schema.js';

/**
 * Takes a policy, its ConfigMap, or the chart's values.
 * Throws an error with one `file:line:column: field: cause` line for each fault.
 */
export function parsePolicy(text: string, file: string, ids: KnownIds): Policy {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false, logLevel: 'error' });
  const errorOf = (...problems: Problem[]): Error => {
    const lines = problems
      .toSorted((a, b) => a.offset - b.offset)
      .map(({ offset, cause }) => {
        const { line, col } = text === '' ? { line: 1, col: 1 } : lineCounter.linePos(offset);
        return `${file}:${line}:${col}: ${cause}`;
      });
    return new Error(lines.join('\n'));
  };

  const [syntax] = documents.flatMap(({ errors }) => errors);
  if (syntax) throw errorOf({ offset: syntax.pos[0], cause: syntax.message + pasteHint(text) });
  const filled = documents.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  const embedded = policyInConfigMap(filled);
  if (embedded !== undefined) return parsePolicy(embedded, `${file} (its policy.yaml)`, ids);
  const [document = new Document(), second] = filled;
  if (second) throw errorOf({ offset: second.range[0], cause: 'a policy is a single YAML document' });
  const isValues = isValuesFile(document);
  let content: unknown;
  try {
    content = isValues ? policyOfValues(document) : (document.toJS() ?? {});
  } catch (error) {
    throw errorOf({ offset: 0, cause: messageOf(error) });
  }

  // Only at the top: an empty condition inside an exemption or a grant must not widen it.
  if (isMapping(content))
    content = restoreOff(Object.fromEntries(Object.entries(content).filter(([, one]) => one !== null)));
  const problemsIn = (fault: Fault): Problem[] => problemsOf(fault, document, isValues ? ['policy'] : []);
  return indexPolicy(read(content, policySchema(ids), (...faults) => errorOf(...faults.flatMap(problemsIn))));
}

interface Problem {
  readonly offset: number;
  readonly cause: string;
}

function problemsOf(fault: Fault, document: Document, root: readonly string[]): Problem[] {
  const { keyword, schemaPath, data, params } = fault;
  // Another fault says the same.
  if (/Of\/\d|propertyNames$/.test(schemaPath) || (keyword === 'oneOf' && !isMapping(data))) return [];
  const path = [...root, ...fault.path];
  const cause = keyword === 'required' ? `needs the key "${path.pop() ?? ''}"` : causeOf(fault);
  const fitsUnquoted = keyword === 'enum' ? params.allowedValues.includes(Number(data)) : typeOf(params) === 'integer';
  const hint = fitsUnquoted && typeof data === 'string' && /^\d+$/.test(data) ? ', without quotes' : '';
  const field = path.map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`)).join('');
  return [{ offset: offsetOf(document, path), cause: `${field.slice(1) || 'the policy'}: ${cause}${hint}` }];
}

const TYPES: Readonly<Record<string, string>> = { boolean: 'true or false', integer: 'a whole number' };

function causeOf({ keyword, params, parentSchema }: Fault): string {
  const { title, properties = {}, minimum, maximum } = parentSchema as Schema;
  if (keyword === 'additionalProperties') return `unknown key; expected one of ${Object.keys(properties).join(', ')}`;
  if (keyword === 'type') return `must be ${TYPES[params.type] ?? describeType(params.type)}`;
  if (keyword === 'minItems') return 'must be a list that is not empty';
  if (keyword === 'enum' && !title) return `must be one of ${params.allowedValues.filter(Boolean).join(', ')}`;
  return `must be ${title ?? `a whole number from ${String(minimum)} to ${String(maximum)}`}`;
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
