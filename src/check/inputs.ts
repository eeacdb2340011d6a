import { documentedRules } from '../engine/catalog.js';
import { ManifestError } from '../manifest/error.js';
import { isFile, isFolder } from '../manifest/folder.js';
import { type Preprocess, readManifestFile } from '../manifest/read.js';
import { valueAt } from '../meta/field-path.js';
import type { Policy } from '../policy/policy.js';
import type { PassedOver, Root } from '../report/report.js';
import { IgnoreComments } from '../repository/ignore-comments.js';
import type { Batch } from '../repository/input.js';
import { substitute, type Variables } from '../repository/variables.js';
import { corefileBatches, isCorefileName } from './corefile.js';

export interface InputOptions {
  readonly render?: true;
  readonly values?: readonly string[];
  readonly exclude?: readonly string[];
  readonly var?: Variables;
}

/** What `check` reads. All but `batches` is complete once those have been read. */
export interface CheckInputs {
  readonly batches: AsyncIterable<Batch> | Iterable<Batch>;
  readonly comments: IgnoreComments;
  readonly repository: { readonly roots: readonly Root[]; readonly passedOver: readonly PassedOver[] };
}

async function corefilesAmong(paths: readonly string[]): Promise<string[]> {
  const named = paths.filter(isCorefileName);
  const folders = await foldersAmong(named);
  return named.filter((path) => !folders.includes(path));
}

async function foldersAmong(paths: readonly string[]): Promise<string[]> {
  const folders: string[] = [];
  for (const path of paths) if (path !== '-' && (await isFolder(path))) folders.push(path);
  return folders;
}

/** `namespace` is what charts are rendered for. */
export async function openInputs(
  paths: readonly string[],
  options: InputOptions,
  policy: Policy,
  namespace: string,
): Promise<CheckInputs> {
  const corefiles = await corefilesAmong(paths);
  const manifests = await openManifests(
    paths.filter((path) => !corefiles.includes(path)),
    options,
    namespace,
  );
  async function* batches(): AsyncGenerator<Batch> {
    yield* manifests.batches;
    for await (const { inputs } of corefileBatches(corefiles, policy)) {
      for await (const input of inputs) {
        if (input instanceof ManifestError) throw input;
        manifests.comments.scanFile(input.source.locate().file, String(valueAt(input.object, ['data', 'Corefile'])));
        yield { inputs: [{ ...input, isBareCorefile: true }] };
      }
    }
  }
  return { ...manifests, batches: batches() };
}

async function openManifests(paths: readonly string[], options: InputOptions, namespace: string): Promise<CheckInputs> {
  const { render = false, values = [], exclude = [], var: variables = new Map<string, string>() } = options;
  if (values.length > 0 && !render) throw new Error('--values needs --render');
  for (const file of values) if (!(await isFile(file))) throw new Error(`--values: ${file} is no file`);
  const comments = new IgnoreComments(documentedRules.map(({ id }) => id));
  const withVariables: Preprocess = (piece) => substitute(piece, variables);
  const preprocess: Preprocess = (piece) => {
    comments.scan(piece);
    return withVariables(piece);
  };

  const folders = await foldersAmong(paths);
  if (folders.length + exclude.length === 0 && !render) {
    async function* inputs(): ReturnType<typeof readManifestFile> {
      for (const path of paths) yield* readManifestFile(path, preprocess);
    }
    return { batches: [{ inputs: inputs() }], comments, repository: { roots: [], passedOver: [] } };
  }
  // Imported late, so that a check of a file or a pipe starts quickly.
  const { Repository } = await import('../repository/repository.js');
  const repository = new Repository({
    folders,
    exclude,
    render,
    namespace,
    values,
    comments,
    preprocess,
    substitute: withVariables,
  });
  return { batches: repository.batches(paths), comments, repository };
}
