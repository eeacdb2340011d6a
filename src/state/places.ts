// Where a snapshot's objects stand in its files.
import { stat } from 'node:fs/promises';
import type { Piece } from '../manifest/piece.js';
import type { Source } from '../manifest/source.js';
import { keyOf, type ObjectRef } from '../meta/object.js';
import type { Policy } from '../policy/policy.js';
import { loadSnapshot, type SnapshotOptions } from './snapshot.js';

const NAME = /name["']?\s*:\s*["']?([^\s"',}]+)/g;

/** The text of a large snapshot takes more memory than its records. So files are read again, for the few that are asked for. */
export class Places {
  readonly #sources = new Map<string, Source>();

  private constructor(
    private readonly paths: readonly string[],
    private readonly policy: Policy,
    private readonly canReadAgain: boolean,
  ) {}

  static async of(paths: readonly string[], policy: Policy): Promise<Places> {
    const stats = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
    const canReadAgain = !paths.includes('-') && stats.every((one) => one?.isFile() === true || one?.isDirectory());
    return new Places(paths, policy, canReadAgain);
  }

  /** For the first reading. Of a pipe's pods, which hardly ever have a finding, it keeps only where each starts. */
  readonly onObject: SnapshotOptions['onObject'] = (record, _object, source) => {
    if (!this.canReadAgain && source && record.kind !== 'Secret')
      this.#sources.set(keyOf(record), record.kind === 'Pod' ? source.withoutText() : source);
  };

  async sourcesOf(objects: readonly ObjectRef[]): Promise<ReadonlyMap<string, Source>> {
    if (!this.canReadAgain || objects.length === 0) return this.#sources;
    const [names, keys] = [new Set(objects.map(({ name }) => name)), new Set(objects.map(keyOf))];
    const isNeeded = ({ role, syntax, text }: Piece): boolean => {
      if (role === 'list-head' || role === 'list-tail' || (syntax === 'yaml' && /[\s[{,][&*]\S/.test(text)))
        return true;
      for (const [, name = ''] of text.matchAll(NAME)) if (names.has(name)) return true;
      return false;
    };
    await loadSnapshot(this.paths, this.policy, {
      preprocess: (piece) => (isNeeded(piece) ? piece : { ...piece, syntax: 'yaml', text: '' }),
      onObject: (record, _object, source) =>
        source && keys.has(keyOf(record)) && this.#sources.set(keyOf(record), source),
    });
    return this.#sources;
  }
}
