import type { Piece, Splitter } from './piece.js';
import { JsonSplitter } from './split-json.js';
import { YamlSplitter } from './split-yaml.js';

const LOOKAHEAD = 4096;

/** Cuts one input into pieces, as JSON if it starts like a JSON object and as YAML otherwise. */
export async function* splitInput(file: string, chunks: AsyncIterable<string>): AsyncGenerator<Piece> {
  let beginning = '';
  let splitter: Splitter | undefined;
  const choose = (): Splitter =>
    /^\s*\{\s*["}]/.test(beginning) ? new JsonSplitter(file) : new YamlSplitter({ file, line: 1, column: 1 });

  for await (const chunk of chunks) {
    if (splitter) yield* splitter.write(chunk);
    else if ((beginning += chunk).length >= LOOKAHEAD) yield* (splitter = choose()).write(beginning);
  }
  if (!splitter) yield* (splitter = choose()).write(beginning);
  yield* splitter.end();
}
