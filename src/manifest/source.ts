import type { SourcePosition } from './error.js';
import { Outline } from './outline.js';
import type { Piece } from './piece.js';

export type PathStep = string | number;

/** Splits `metadata.annotations[example.com/key]` or `subsets[0].addresses[1]` into its steps. */
export function parseFieldPath(field: string): string[] {
  return Array.from(field.matchAll(/\[([^\]]*)\]?|[^.[\]]+/g), (match) => match[1] ?? match[0]);
}

/** What a parsed value holds at a path, if anything. */
export function valueAt(value: unknown, path: readonly PathStep[]): unknown {
  const step = (parent: unknown, key: PathStep): unknown =>
    typeof parent === 'object' && parent && Object.hasOwn(parent, key) ? Reflect.get(parent, key) : undefined;
  return path.reduce(step, value);
}

/** Tracking positions is slow, so a piece is parsed for them only when somebody asks, and then only once. */
const outlines = new WeakMap<Piece, Outline>();

/** Where a value stands in its file. */
export class Source {
  private constructor(
    private readonly piece: Piece,
    private readonly path: PathStep[],
  ) {}

  static of(piece: Piece): Source {
    return new Source(piece, []);
  }

  get file(): string {
    return this.piece.start.file;
  }

  child(...steps: PathStep[]): Source {
    return new Source(this.piece, [...this.path, ...steps]);
  }

  /** The same place without its text, which is most of the memory. Every field then lies at the piece's start. */
  withoutText(): Source {
    return Source.of({ ...this.piece, text: '' });
  }

  /**
   * The position of a field or, if the file doesn't have it, of the nearest field that would contain it.
   * `line` counts from 1 within a string field, such as the Corefile in a ConfigMap.
   */
  locate(field = '', line?: number): SourcePosition {
    const outline = outlines.get(this.piece) ?? new Outline(this.piece);
    outlines.set(this.piece, outline);
    const { file } = this;
    let found = outline.root;
    for (const step of [...this.path, ...parseFieldPath(field)]) {
      const entry = outline.find(found, step);
      if (!entry) return { file, ...outline.positionOf(found) };
      found = entry;
    }
    return { file, ...outline.positionOf(found, line) };
  }
}
