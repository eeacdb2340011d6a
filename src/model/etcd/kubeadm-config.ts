// Edits kubeadm's YAML in place, so that its comments, its order and the spelling of its values survive.
import { createRequire } from 'node:module';
import type { Document } from 'yaml';
import { messageOf } from '../../text/error.js';

export const SAN_FIELDS = ['serverCertSANs', 'peerCertSANs'] as const;
export type SanField = (typeof SAN_FIELDS)[number];

export class KubeadmConfigError extends Error {}

// Loaded at its first use, which must be synchronous: few inputs need it, and `check` has to start quickly.
const yaml = (): typeof import('yaml') => createRequire(import.meta.url)('yaml') as typeof import('yaml');

/** One document of a kubeadm configuration. Every scalar is read as text. */
export class KubeadmDocument {
  private constructor(private readonly document: Document) {}

  /** Errors give the line, and never quote it: a configuration may hold a bootstrap token. */
  static parseAll(text: string): KubeadmDocument[] {
    const { parseAllDocuments, isMap, LineCounter } = yaml();
    const lineCounter = new LineCounter();
    const documents = parseAllDocuments(text, {
      schema: 'failsafe',
      prettyErrors: false,
      lineCounter,
      logLevel: 'error',
    });
    const [error] = documents.flatMap(({ errors }) => errors);
    if (error) throw new KubeadmConfigError(`line ${lineCounter.linePos(error.pos[0]).line}: ${error.message}`);
    return documents.filter(({ contents }) => isMap(contents)).map((document) => new KubeadmDocument(document));
  }

  text(...path: string[]): string | undefined {
    const value = this.document.getIn(path);
    return typeof value === 'string' && !isNull(value) ? value : undefined;
  }

  has(...path: string[]): boolean {
    const value = this.document.getIn(path);
    return value !== undefined && !isNull(value);
  }

  list(...path: string[]): string[] {
    if (!this.has(...path)) return [];
    const node = this.document.getIn(path);
    const items: unknown = yaml().isNode(node) ? resolvingAliases((): unknown => node.toJS(this.document)) : node;
    if (Array.isArray(items) && items.every((item) => typeof item === 'string')) return items;
    throw new KubeadmConfigError(`${path.join('.')} must be a list of names`);
  }

  set(path: readonly string[], value: string | readonly string[]): void {
    const { isMap, Scalar, YAMLMap, YAMLSeq } = yaml();
    for (let depth = 1; depth < path.length; depth++) {
      const parent = path.slice(0, depth);
      if (!this.has(...parent)) this.document.setIn(parent, new YAMLMap());
      if (!isMap(this.document.getIn(parent)))
        throw new KubeadmConfigError(`${parent.join('.')} must be a plain mapping`);
    }
    // Quoted, so that a host named "no" or "010" stays text.
    const quoted = (text: string): unknown => Object.assign(new Scalar(text), { type: Scalar.QUOTE_DOUBLE });
    this.document.setIn(
      path,
      typeof value === 'string' ? quoted(value) : Object.assign(new YAMLSeq(), { items: value.map(quoted) }),
    );
  }

  static print(documents: readonly KubeadmDocument[]): string {
    const options = { indentSeq: false, lineWidth: 0, directives: false };
    return documents.map(({ document }) => resolvingAliases(() => document.toString(options))).join('---\n');
  }
}

function isNull(value: unknown): boolean {
  return value === null || value === '' || value === 'null' || value === '~';
}

/** The library finds an alias without its anchor, or one that expands too far, only when it follows it. */
function resolvingAliases<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new KubeadmConfigError(messageOf(error), { cause: error });
  }
}
