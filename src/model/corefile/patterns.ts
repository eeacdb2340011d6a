import { createRequire } from 'node:module';
import type { RE2JS } from 're2js';
import { LimitError } from './diagnostic.js';

/** A regular expression of Go's. Matching takes time linear in the name. */
export type Pattern = RE2JS;

// A repeat count multiplies a pattern: `(a{1000})` is a thousand instructions.
const MOST_INSTRUCTIONS = 50_000;
const MOST_CHARACTERS = 50_000;
const MOST_EXPANDED = 200_000;

const require = createRequire(import.meta.url);

/** Compiles the patterns of one Corefile, each once, however many releases it is read as. */
export class Patterns {
  readonly #compiled = new Map<string, Pattern | string>();
  #characters = 0;
  #instructions = 0;

  /** The pattern, or why it is none. */
  compile(source: string): Pattern | string {
    const result = this.#compiled.get(source) ?? this.#compile(source);
    this.#compiled.set(source, result);
    return result;
  }

  #compile(source: string): Pattern | string {
    // Loaded on first use, since most commands never meet a pattern.
    const re2 = require('re2js') as typeof import('re2js');
    const repeats = [...source.matchAll(/(\d{1,4})\}/g)].map(([, count]) => Number(count));
    this.#characters += source.length;
    if (this.#characters > MOST_CHARACTERS || source.length * Math.max(1, ...repeats) > MOST_EXPANDED) throw tooLarge();
    try {
      const pattern = re2.RE2JS.compile(source);
      if ((this.#instructions += pattern.programSize()) > MOST_INSTRUCTIONS) throw tooLarge();
      return pattern;
    } catch (error) {
      if (error instanceof re2.RE2JSSyntaxException) return error.error;
      throw error;
    }
  }
}

function tooLarge(): LimitError {
  return new LimitError('its regular expressions are too large');
}

/** The whole match and its groups, or undefined. */
export function groupsOf(pattern: Pattern, text: string): string[] | undefined {
  const matcher = pattern.matcher(text);
  if (!matcher.find()) return undefined;
  return Array.from({ length: pattern.groupCount() + 1 }, (_, group) => matcher.group(group) ?? '');
}
