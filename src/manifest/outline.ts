import type { Position } from './error.js';
import { LIMITS } from './limits.js';
import { loadYaml } from './load.js';
import { Lines, newAnchors, type Piece } from './piece.js';
import { MERGE_KEY_PREFIX } from './scalars.js';
import { unmaskVariables } from './variables.js';

/** A key or a value, with its offsets into the piece. */
interface Node {
  value: unknown;
  start: number;
  end: number;
  children: Node[];
}

/** A sequence's item, or a mapping's value with the offset of its key. */
export interface Entry {
  readonly start: number;
  readonly node: Node | undefined;
}

const BLANKS = /(\s+|#.*)*/y;
const TAG_AND_ANCHOR = /([!&]\S*\s+)*/y;

function skip(pattern: RegExp, text: string, offset: number): number {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : offset;
}

/** Stand-ins for the anchors of a List's other items, whose text is not at hand. */
function foreignAnchors({ text, anchors = {} }: Piece): object {
  const names = Array.from(text.matchAll(/\*([^\s,[\]{}]+)/g), ([, name = '']) => name);
  const known = names.filter((name) => Object.hasOwn(anchors, name));
  return Object.assign(newAnchors(), Object.fromEntries(known.map((name) => [name, {}])));
}

/** The positions in a piece. After one parse, each look-up takes constant time for each step of its path. */
export class Outline {
  readonly root: Entry;
  private readonly text: string;
  private readonly lines: Lines;
  /** By collection, so that an alias leads to its anchor. */
  private readonly children = new Map<unknown, Node[]>();
  private readonly entries = new Map<unknown, Map<string, Entry>>();
  private readonly stringLines = new Map<Node, number[]>();

  constructor(piece: Piece) {
    this.text = piece.text;
    this.lines = new Lines(piece.start, piece.text);
    const open: Node[] = [];
    const value = loadYaml({ ...piece, anchors: foreignAnchors(piece) }, (event, state) => {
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
    this.root = { start: 0, node: { value, start: 0, end: piece.text.length, children: [] } };
  }

  find({ node: parent }: Entry, step: string | number): Entry | undefined {
    if (!Array.isArray(parent?.value)) return this.entriesOf(parent?.value, 0).get(String(step));
    const node = this.children.get(parent.value)?.[Number(step)];
    return node && { start: node.start, node };
  }

  /** Where an entry starts or, if it is a string whose lines can be told apart in the file, one of those lines. */
  positionOf({ start, node }: Entry, line?: number): Position {
    const inString = node && line !== undefined ? this.linesOf(node)[line - 1] : undefined;
    return this.lines.positionAt(inString ?? skip(BLANKS, this.text, start));
  }

  /** In a mapping the last entry wins, be it a key of its own or one that a merge key brings. */
  private entriesOf(mapping: unknown, depth: number): Map<string, Entry> {
    const known = this.entries.get(mapping);
    if (known) return known;
    const entries = new Map<string, Entry>();
    if (depth >= LIMITS.depth) return entries;
    this.entries.set(mapping, entries);
    const children = this.children.get(mapping) ?? [];
    for (const [index, key] of children.entries()) {
      if (this.text[skip(BLANKS, this.text, key.end)] !== ':') continue;
      const entry = { start: key.start, node: children[index + 1] };
      const isMerge = String(key.value).startsWith(MERGE_KEY_PREFIX);
      for (const merged of isMerge ? [entry.node?.value].flat().reverse() : []) {
        for (const [name, brought] of this.entriesOf(merged, depth + 1)) entries.set(name, brought);
      }
      entries.set(isMerge ? '<<' : unmaskVariables(String(key.value)), entry);
    }
    return entries;
  }

  private linesOf(node: Node): number[] {
    const offsets = this.stringLines.get(node) ?? this.findLines(node);
    this.stringLines.set(node, offsets);
    return offsets;
  }

  /** Where the text of each line of a string starts. Folded strings have no such places. */
  private findLines({ value, start, end }: Node): number[] {
    if (typeof value !== 'string') return [];
    const from = skip(TAG_AND_ANCHOR, this.text, skip(BLANKS, this.text, start));
    const written = this.text.slice(from, end);
    const after = (match: RegExpExecArray): number => from + match.index + match[0].length;
    const count = value.split('\n').length;
    if (written.startsWith('|')) return Array.from(written.matchAll(/\n[ \t]*/g), after).slice(0, count);
    if (!written.startsWith('"')) return [];
    const breaks = [...written.matchAll(/\\[^] */g)].filter(([escape]) => escape.startsWith('\\n'));
    return breaks.length === count - 1 ? [from + 1, ...breaks.map(after)] : [];
  }
}
