import { type FieldPath, type PathStep, propertyOf } from '../meta/field-path.js';
import { memoizeOn } from '../model/memoize.js';
import type { SourcePosition } from './error.js';
import { Outline } from './outline.js';
import type { Piece } from './piece.js';

/** Tracking positions is slow, so a piece is parsed for them only when somebody asks, and then only once. */
const outlineOf = memoizeOn((piece: Piece) => new Outline(piece));

/** Where a value stands in its file. */
export class Source {
  private constructor(
    private readonly piece: Piece,
    private readonly path: FieldPath,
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
  locate(field: FieldPath = [], line?: number): SourcePosition {
    const outline = outlineOf(this.piece);
    const { file } = this;
    let found = outline.root;
    for (const step of [...this.path, ...field]) {
      const entry = outline.find(found, propertyOf(step));
      if (!entry) return { file, ...outline.positionOf(found) };
      found = entry;
    }
    return { file, ...outline.positionOf(found, line) };
  }
}
