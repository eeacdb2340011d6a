import { type AnyRecord, type KindName, kindOf, kinds } from '../resources/index.js';
import type { KubeObject } from '../meta/object.js';
import { ShapeError } from '../meta/schema.js';
import { ClusterStore } from '../cache/store.js';
import { inNamespace } from '../engine/apply.js';
import { ManifestError } from '../manifest/error.js';
import { readManifests } from '../manifest/read.js';
import type { Source } from '../manifest/source.js';
import { escapeText } from '../text/escape.js';
import type { CommonOptions } from './options.js';
import { Progress } from './progress.js';

export interface LoadOptions {
  /** For a snapshot's objects that name none. */
  readonly namespace?: string;
  /** Of a live cluster, read `namespace` alone, so that its rights are enough. */
  readonly onlyNamespace?: true;
  /** The kinds to read from a live cluster. By default, those that the webhook watches. */
  readonly kinds?: readonly KindName[];
  /** Sees each object whole; the store keeps only its record. */
  readonly onObject?: (record: AnyRecord, object: KubeObject, source?: Source) => void;
}

/** Every cluster has some of each group, so a snapshot with none has left the group out. */
const NEVER_EMPTY: readonly KindName[][] = [
  ['Namespace'],
  ['Node'],
  ['Pod'],
  ['Service'],
  ['Endpoints', 'EndpointSlice'],
];

const MAX_ERRORS_SHOWN = 20;

/** Reads the `--state` files or, without any, the live cluster. */
export async function loadState(options: CommonOptions, load: LoadOptions = {}): Promise<ClusterStore> {
  if (options.state) return loadSnapshot(options.state, load);
  const { loadCluster, withCluster } = await import('./live-state.js');
  return withCluster(options, (client) => loadCluster(client, load));
}

/** A store that knows nothing, so that every check that needs state says so. */
export function noState(): ClusterStore {
  const store = new ClusterStore();
  for (const { kind } of Object.values(kinds)) store.unknownKinds.add(kind);
  return store;
}

/** Throws if any part is broken: a verdict against half a snapshot would mislead. */
export async function loadSnapshot(
  paths: readonly string[],
  { namespace = 'default', onObject }: LoadOptions = {},
): Promise<ClusterStore> {
  const store = new ClusterStore();
  store.unknownKinds.add('Secret');
  const errors: ManifestError[] = [];
  const progress = new Progress();
  let count = 0;
  for await (const result of readManifests(paths)) {
    if (++count % 1000 === 0) progress.show(`Reading the snapshot: ${count} objects`);
    if (result instanceof ManifestError) {
      if (errors.push(result) === MAX_ERRORS_SHOWN) break;
      continue;
    }
    const kind = kindOf(result.object);
    if (!kind) continue;
    try {
      const object = inNamespace(result.object, kind, namespace);
      const record = kind.slim(object);
      // Objects with only a generateName are all different.
      store.put(record.name === '' ? { ...record, name: `(unnamed ${count})` } : record);
      onObject?.(record, object, result.source);
    } catch (error) {
      if (!(error instanceof ShapeError)) throw error;
      if (errors.push(ManifestError.at(result.source.locate(error.field), error.message)) === MAX_ERRORS_SHOWN) break;
    }
  }
  progress.clear();
  if (errors.length > 0) throw new Error(errors.map(({ message }) => escapeText(message)).join('\n'));
  for (const group of NEVER_EMPTY) {
    if (group.every((kind) => store.count(kind) === 0)) for (const kind of group) store.unknownKinds.add(kind);
  }
  return store;
}
