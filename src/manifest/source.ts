import type { SourcePosition } from './error.js';
import { loadYaml } from './load.js';
import { newAnchors, positionAt, type Piece } from './piece.js';
import { MERGE_KEY_PREFIX } from './scalars.js';

export type PathStep = string | number;

/** Splits `metadata.annotations[example.com/key]` or `subsets[0].addresses[1]` into its steps. */
function parseFieldPath(field: string): string[] {
  return Array.from(field.matchAll(/\[([^\]]*)\]|[^.[\]]+/g), (match) => match[1] ?? match[0]);
}

interface Node {
  value: unknown;
  start: number;
  end: number;
  children: Node[];
}

/** A sequence's item, or a mapping's value with the offset of its key. */
type Entry = Pick<Node, 'value' | 'start'>;

function skipBlanks(text: string, offset: number): number {
  const blanks = /(\s+|#.*)*/y;
  blanks.lastIndex = offset;
  return blanks.test(text) ? blanks.lastIndex : offset;
}

/** The positions in a piece. Tracking them is slow, so a piece is parsed for them only when somebody asks. */
class Outline {
  readonly root: Entry;
  /** By collection, so that an alias leads to its anchor. */
  private readonly children = new Map<unknown, Node[]>();

  constructor(readonly piece: Piece) {
    const open: Node[] = [];
    const anchors = Object.assign(newAnchors(), piece.anchors);
    const value = loadYaml({ ...piece, anchors }, (event, state) => {
      const node = event === 'close' ? open.pop() : undefined;
      if (!node) {
        open.push({ value: null, start: state.position, end: state.position, children: [] });
        return;
      }
      node.value = state.result;
      node.end = state.position;
      open.at(-1)?.children.push(node);
      if (typeof node.value === 'object' && node.value && !this.children.has(node.value)) {
        this.children.set(node.value, node.children);
      }
    });
    this.root = { value, start: 0 };
  }

  /** In a mapping the last entry wins, be it a key of its own or one that a merge key brings. */
  find(parent: unknown, step: PathStep, searched = new Set<unknown>()): Entry | undefined {
    const { text } = this.piece;
    const children = this.children.get(parent) ?? [];
    if (Array.isArray(parent)) return children[Number(step)];
    if (searched.has(parent)) return undefined;
    searched.add(parent);
    for (const [index, key] of [...children.entries()].reverse()) {
      if (text[skipBlanks(text, key.end)] !== ':') continue;
      const value = children[index + 1]?.value;
      if (String(key.value) === step) return { value, start: key.start };
      if (!String(key.value).startsWith(MERGE_KEY_PREFIX)) continue;
      if (step === '<<') return { value, start: key.start };
      for (const merged of [value].flat()) {
        const entry = this.find(merged, step, searched);
        if (entry) return entry;
      }
    }
    return undefined;
  }
}

/** Findings come object by object, so remembering the last outline is enough. */
let lastOutline: Outline | undefined;

/** Where a value stands in its file. */
export class Source {
  private constructor(
    private readonly piece: Piece,
    private readonly path: PathStep[],
  ) {}

  static of(piece: Piece): Source {
    return new Source(piece, []);
  }

  child(...steps: PathStep[]): Source {
    return new Source(this.piece, [...this.path, ...steps]);
  }

  /** The same place without its text, which is most of the memory. Every field then lies at the piece's start. */
  withoutText(): Source {
    return Source.of({ ...this.piece, text: '' });
  }

  /** The position of a field or, if the file doesn't have it, of the nearest field that would contain it. */
  locate(field = ''): SourcePosition {
    const { start, text } = this.piece;
    if (lastOutline?.piece !== this.piece) lastOutline = new Outline(this.piece);
    let found = lastOutline.root;
    for (const step of [...this.path, ...parseFieldPath(field)]) {
      const entry = lastOutline.find(found.value, step);
      if (!entry) break;
      found = entry;
    }
    return { file: start.file, ...positionAt(start, text, skipBlanks(text, found.start)) };
  }
}
