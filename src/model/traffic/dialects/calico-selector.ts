// Calico's selector language, such as `role == 'db' && !has(canary)`.
import {
  allOf,
  anyOf,
  type Attribute,
  EVERYTHING,
  has,
  not,
  NOTHING,
  type Selector,
  UNKNOWN,
  valueIn,
  valueMatches,
} from '../selector.js';

/** What a label's name refers to: an attribute, a value that every pod has, or undefined if that is not modelled. */
export type LabelReader = (label: string) => Attribute | { readonly always: string } | undefined;

const MAX_DEPTH = 32;

const LABEL = /[\w./-]+/y;
const STRING = /"[^"]*"|'[^']*'/y;
const HAS = /has\([ \t]*[\w./-]+[ \t]*\)/y;
const ALL = /all\([ \t]*\)/y;
const GLOBAL = /global\([ \t]*\)/y;
const OPERATOR = /==|!=|(?:contains|starts[ \t]*with|ends[ \t]*with|not[ \t]*in|in)(?![\w./-])/y;

const TEXT_TESTS = new Map<string, (value: string, text: string) => boolean>([
  ['contains', (value, text) => value.includes(text)],
  ['startswith', (value, text) => value.startsWith(text)],
  ['endswith', (value, text) => value.endsWith(text)],
]);

/**
 * Undefined for a selector that Calico refuses, or that is nested too deeply. An empty one selects everything, and so
 * does `global()` unless it is given another meaning.
 */
export function parseCalicoSelector(text: string, read: LabelReader, global = EVERYTHING): Selector | undefined {
  return new Parser(text, read, global).parse();
}

class Parser {
  #position = 0;
  #isValid = true;

  constructor(
    private readonly text: string,
    private readonly read: LabelReader,
    private readonly global: Selector,
  ) {}

  parse(): Selector | undefined {
    const selector = this.#atEnd() ? EVERYTHING : this.#or(0);
    return this.#isValid && this.#atEnd() ? selector : undefined;
  }

  #or(depth: number): Selector {
    return this.#joined('||', anyOf, () => this.#joined('&&', allOf, () => this.#negated(depth)));
  }

  #joined(operator: string, join: (operands: Selector[]) => Selector, operand: () => Selector): Selector {
    const first = operand();
    const operands = [first];
    while (this.#isValid && this.#skip(operator)) operands.push(operand());
    return operands.length > 1 ? join(operands) : first;
  }

  #negated(depth: number): Selector {
    let isNegated = false;
    while (this.#skip('!')) isNegated = !isNegated;
    const selector = this.#operand(depth);
    return isNegated ? not(selector) : selector;
  }

  #operand(depth: number): Selector {
    if (this.#skip('(')) {
      const inner = depth < MAX_DEPTH ? this.#or(depth + 1) : this.#fail();
      return this.#skip(')') ? inner : this.#fail();
    }
    if (this.#take(ALL)) return EVERYTHING;
    if (this.#take(GLOBAL)) return this.global;
    const tested = this.#take(HAS)?.slice('has('.length, -1).trim();
    return tested === undefined ? this.#comparison() : this.#label(tested, () => true, has);
  }

  #comparison(): Selector {
    const label = this.#take(LABEL);
    const operator = this.#take(OPERATOR)?.replace(/[ \t]/g, '');
    if (label === undefined || operator === undefined) return this.#fail();
    const textTest = TEXT_TESTS.get(operator);
    if (textTest) {
      const text = this.#string() ?? this.#missing();
      const test = (value: string): boolean => textTest(value, text);
      return this.#label(label, test, (attribute) => valueMatches(attribute, test));
    }
    const values = operator.endsWith('in') ? this.#set() : [this.#string() ?? this.#missing()];
    const isListed = this.#label(
      label,
      (value) => values.includes(value),
      (attribute) => valueIn(attribute, values),
    );
    return operator === '!=' || operator === 'notin' ? not(isListed) : isListed;
  }

  #label(label: string, test: (value: string) => boolean, select: (attribute: Attribute) => Selector): Selector {
    const meaning = this.read(label);
    if (!meaning) return UNKNOWN;
    if ('always' in meaning) return test(meaning.always) ? EVERYTHING : NOTHING;
    return select(meaning);
  }

  #set(): string[] {
    const values: string[] = [];
    if (!this.#skip('{')) this.#fail();
    for (let value = this.#string(); value !== undefined; value = this.#skip(',') ? this.#string() : undefined) {
      values.push(value);
    }
    if (!this.#skip('}')) this.#fail();
    return values;
  }

  #string(): string | undefined {
    return this.#take(STRING)?.slice(1, -1);
  }

  #take(token: RegExp): string | undefined {
    this.#skipBlanks();
    token.lastIndex = this.#position;
    const [found] = token.exec(this.text) ?? [];
    this.#position += found?.length ?? 0;
    return found;
  }

  #skip(symbol: string): boolean {
    this.#skipBlanks();
    const isNext = this.text.startsWith(symbol, this.#position);
    if (isNext) this.#position += symbol.length;
    return isNext;
  }

  #skipBlanks(): void {
    while (this.text[this.#position] === ' ' || this.text[this.#position] === '\t') this.#position++;
  }

  #atEnd(): boolean {
    this.#skipBlanks();
    return this.#position === this.text.length;
  }

  #missing(): string {
    this.#isValid = false;
    return '';
  }

  #fail(): Selector {
    this.#isValid = false;
    return UNKNOWN;
  }
}
