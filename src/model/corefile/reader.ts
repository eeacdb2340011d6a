// Whether CoreDNS would start with a Corefile, for one release or for any of them.
import type { Container } from './container.js';
import { CorefileError } from './diagnostic.js';
import { loadCorefile, type LoadOptions } from './load.js';
import { parseCorefile, type ParsedCorefile } from './parse.js';
import { Patterns } from './patterns.js';
import type { Corefile } from './server.js';
import type { Version } from './version.js';

export interface Source {
  readonly text: string;
  /** Where the container has it. */
  readonly path: string;
  readonly container: Container;
}

export type BuildOptions = Pick<LoadOptions, 'port' | 'mayHavePlugin' | 'mayHaveOtherWords'>;

/** A Corefile that is parsed once, and can then be read as any release would. Its methods throw LimitError. */
export class CorefileReader {
  readonly #parsed: ParsedCorefile | CorefileError;
  readonly #options: LoadOptions;
  #restsOnContainer = false;

  constructor(source: Source, options: BuildOptions = { mayHavePlugin: () => true }) {
    const container: Container = {
      env: (name) => {
        this.#restsOnContainer = true;
        return source.container.env(name);
      },
      read: (file) => {
        const entry = source.container.read(file);
        this.#restsOnContainer ||= entry === 'missing';
        return entry;
      },
      list: (directory) => source.container.list(directory),
    };
    this.#options = { ...options, container, patterns: new Patterns() };
    try {
      this.#parsed = parseCorefile(source.text, source.path, container);
    } catch (error) {
      if (!(error instanceof CorefileError)) throw error;
      this.#parsed = error;
    }
  }

  /** Whether a variable or a missing file has played a part so far. If not, no other container would change a thing. */
  get restsOnContainer(): boolean {
    return this.#restsOnContainer;
  }

  /** What this release makes of it, or why it would not start. */
  readAs(version: Version): Corefile | CorefileError {
    if (this.#parsed instanceof CorefileError) return this.#parsed;
    const loaded = loadCorefile(this.#parsed, version, this.#options);
    return 'error' in loaded ? loaded.error : loaded;
  }

  /** As the oldest release from `first` on that starts with it reads it or, if none does, why the newest would not. */
  readFrom(first: Version): Corefile | CorefileError {
    if (this.#parsed instanceof CorefileError) return this.#parsed;
    const loaded = loadCorefile(this.#parsed, first, this.#options);
    if (!('error' in loaded)) return loaded;
    return loaded.nextChange === undefined ? loaded.error : this.readFrom(loaded.nextChange);
  }
}
