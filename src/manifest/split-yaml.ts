import { ManifestError, type SourcePosition } from './error.js';
import { newAnchors, requireDocumentLength, type Piece, type Splitter } from './piece.js';

const BLANK = /^\s*(#|$)/;
const ITEMS_KEY = /^(items|"items"|'items') *:(\s*$|\s+#)/;
const DASH = /^( *)-(\s|$)/;

/** Cuts YAML by its lines: at `---`, as kubectl does, and at each entry of a top-level `items`. */
export class YamlSplitter implements Splitter {
  private role: Piece['role'] = 'document';
  private lines: string[] = [];
  private length = 0;
  private unfinishedLine = '';
  private afterItemsKey = false;
  private itemIndent = '';
  private anchors = newAnchors();

  constructor(private start: SourcePosition) {}

  *write(text: string): Iterable<Piece> {
    const lines = text.split('\n');
    lines[0] = this.unfinishedLine + (lines[0] ?? '');
    this.unfinishedLine = lines.pop() ?? '';
    for (const line of lines) {
      if (line.startsWith('---')) yield* this.separate(line);
      else {
        const finished = this.add(line);
        if (finished) yield finished;
      }
    }
    requireDocumentLength(this.start, this.length + this.unfinishedLine.length);
  }

  *end(): Iterable<Piece> {
    if (this.unfinishedLine !== '') yield* this.write('\n');
    yield* this.endDocument();
  }

  private *separate(line: string): Iterable<Piece> {
    yield* this.endDocument();
    if (!BLANK.test(line.slice(3))) {
      throw ManifestError.at({ ...this.start, column: 4 }, 'only a comment may follow --- on its line');
    }
    this.start = { ...this.start, line: this.start.line + 1 };
  }

  private *endDocument(): Iterable<Piece> {
    if (this.role === 'list-item') yield this.cut('list-tail');
    yield this.cut('document');
    this.anchors = newAnchors();
  }

  /** Returns the piece that this line brings to an end, if any. */
  private add(line: string): Piece | undefined {
    let finished: Piece | undefined;
    if (this.role === 'list-item') finished = this.endOfItem(line);
    else if (this.role === 'document') finished = this.endOfHead(line);
    this.lines.push(line);
    this.length += line.length + 1;
    return finished;
  }

  private endOfHead(line: string): Piece | undefined {
    if (this.afterItemsKey && BLANK.test(line)) return undefined;
    const indent = this.afterItemsKey ? DASH.exec(line)?.[1] : undefined;
    this.afterItemsKey = ITEMS_KEY.test(line);
    if (indent === undefined) return undefined;
    this.itemIndent = indent;
    this.role = 'list-head';
    return this.cutBeforeItem();
  }

  private endOfItem(line: string): Piece | undefined {
    if (line[this.itemIndent.length] === '-' && DASH.exec(line)?.[1] === this.itemIndent) return this.cutBeforeItem();
    return /^([\w"']+ *:(\s|$)|\.\.\.)/.test(line) ? this.cut('list-tail') : undefined;
  }

  /** The comments right above an item go with it. One that is indented further may be part of a string. */
  private cutBeforeItem(): Piece {
    const isComment = (line: string): boolean => /^ *#/.test(line) && line.indexOf('#') <= this.itemIndent.length;
    const comments = this.lines.splice(this.lines.findLastIndex((line) => !isComment(line)) + 1);
    const piece = this.cut('list-item');
    this.lines = comments;
    return piece;
  }

  private cut(nextRole: Piece['role']): Piece {
    const { role, lines, start } = this;
    this.start = { file: start.file, line: start.line + lines.length, column: 1 };
    this.role = nextRole;
    this.lines = [];
    this.length = 0;
    this.afterItemsKey = false;
    return { role, syntax: 'yaml', text: [...lines, ''].join('\n'), start, anchors: this.anchors };
  }
}
