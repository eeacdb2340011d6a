import { dirname, resolve } from 'node:path';
import { ManifestError } from '../manifest/error.js';
import { isFile } from '../manifest/folder.js';
import type { Manifest, ReadResult } from '../manifest/objects.js';
import { type Preprocess, readManifestFile } from '../manifest/read.js';
import type { PassedOver, Root } from '../report/report.js';
import { Charts, isChartFile, isLibrary, renderChart } from './chart.js';
import { classify } from './classify.js';
import { readTextFile } from './config-file.js';
import { excluding, type IsExcluded } from './exclude.js';
import type { IgnoreComments } from './ignore-comments.js';
import { type Batch, type Input, type Inputs, onlyObjects } from './input.js';
import { isKustomizationFile } from './kustomization.js';
import { Kustomizations, type KustomizeRoot } from './kustomize-roots.js';
import { isPatched } from './patches.js';
import { renderKustomization } from './render-kustomization.js';
import { CannotRender, NotInstalled, RenderFailed } from './run-offline.js';
import { walk, type Walked } from './walk.js';

export interface RepositoryOptions {
  /** Which of the paths are folders. */
  readonly folders: readonly string[];
  readonly exclude: readonly string[];
  readonly render: boolean;
  /** What charts are rendered for. */
  readonly namespace: string;
  /** Files of values, for every chart. */
  readonly values: readonly string[];
  /** For source files. */
  readonly preprocess: Preprocess;
  /** For what was rendered. */
  readonly substitute: Preprocess;
  readonly comments: IgnoreComments;
}

/** Sorts the files and folders of a command line into manifests, roots, and what is passed over. */
export class Repository {
  readonly roots: Root[] = [];
  readonly #passedOver = new Map<string, PassedOver>();
  readonly #isExcluded: IsExcluded;
  /** The files that kustomizations list, each read once. */
  readonly #resources = new Map<string, ReadResult[]>();
  readonly #judged = new Set<ReadResult>();

  constructor(private readonly options: RepositoryOptions) {
    this.#isExcluded = excluding(options.exclude, options.folders);
  }

  /** Complete once every batch has been read. */
  get passedOver(): PassedOver[] {
    return [...this.#passedOver.values()].sort((a, b) => (a.file < b.file ? -1 : 1));
  }

  /** First the objects that belong to no root, in the order given. Then each root. */
  async *batches(paths: readonly string[]): AsyncGenerator<Batch> {
    const entries = await this.#walk(paths);
    const found = entries.flatMap((entry) => (typeof entry === 'string' ? [] : entry.files));
    const charts = new Charts(found);
    const kustomizations = new Kustomizations();
    const folders = found.filter((file) => isKustomizationFile(file) && !charts.rootOf(file)).map(dirname);
    const roots = await kustomizations.rootsAmong(folders);
    const uses = usesOfFiles(roots, kustomizations.errors);

    yield { inputs: kustomizations.errors };
    yield { inputs: this.#looseObjects(entries, uses, charts) };
    for (const root of roots) yield { root: root.path, inputs: await this.#kustomizationObjects(root) };
    for (const chart of charts.roots) {
      const inputs = (await isLibrary(chart)) ? undefined : await this.#chartObjects(chart, paths);
      if (inputs) yield { root: chart, inputs };
    }

    const rendered = new Set(this.roots.filter((root) => root.rendered).map(({ path }) => path));
    for (const file of found) {
      const chart = charts.rootOf(file);
      if (chart !== undefined && !rendered.has(chart)) this.#passOver(file, 'template');
    }
  }

  /** A string is a file that was named outright. */
  async #walk(paths: readonly string[]): Promise<(string | Walked)[]> {
    const { folders, render } = this.options;
    const entries: (string | Walked)[] = [];
    for (const path of paths) {
      if (folders.includes(path)) {
        const walked = await walk(path, this.#isExcluded);
        for (const { file, reason } of walked.passedOver) this.#passOver(file, reason);
        entries.push(walked);
      } else if (path !== '-' && this.#isExcluded(path, false)) this.#passOver(path, 'excluded');
      else if (render && (isKustomizationFile(path) || isChartFile(path)) && (await isFile(path))) {
        entries.push({ files: [path], passedOver: [], errors: [] });
      } else entries.push(path);
    }
    return entries;
  }

  async *#looseObjects(
    entries: readonly (string | Walked)[],
    uses: Uses,
    charts: Charts,
  ): AsyncGenerator<Input | ManifestError> {
    for (const entry of entries) {
      if (typeof entry === 'string') {
        yield* readManifestFile(entry, this.options.preprocess);
        continue;
      }
      yield* entry.errors;
      for (const file of entry.files) {
        const use = uses.get(resolve(file));
        if (use === 'resource' || charts.rootOf(file) !== undefined) continue;
        if (use) this.#passOver(file, use);
        else for await (const result of await this.#read(file)) yield inFolder(result);
      }
    }
  }

  async #kustomizationObjects(root: KustomizeRoot): Promise<Inputs> {
    const { substitute } = this.options;
    const readSource = async (file: string): Promise<Manifest[]> => onlyObjects(await this.#readResource(file));
    const rendered = await this.#render(root.path, 'kustomization', async () => {
      const inputs = await renderKustomization(root, { substitute, readSource });
      await this.#scanOtherFiles(root);
      return inputs;
    });
    if (rendered) return rendered;

    const inputs: (Input | ManifestError)[] = [];
    for (const { file, ...renaming } of root.resources) {
      for (const result of await this.#readResource(file)) {
        const repeated = this.#judged.has(result);
        this.#judged.add(result);
        if (!(result instanceof ManifestError)) {
          const kustomized = { ...renaming, patched: isPatched(root.kustomizations, result) };
          inputs.push({ ...result, mayBeTemplate: true, kustomized, repeated });
        } else if (!repeated) inputs.push(result);
      }
    }
    return inputs;
  }

  /** A rendered object's finding may point at a patch, a generator or its data, so a comment may stand there. */
  async #scanOtherFiles({ kustomizations }: KustomizeRoot): Promise<void> {
    for (const { file: own, patchFiles, dataFiles } of kustomizations) {
      for (const file of [own, ...patchFiles, ...dataFiles.map((data) => data.file)]) {
        if (await isFile(file)) this.options.comments.scanFile(file, await readTextFile(file));
      }
    }
  }

  #chartObjects(chart: string, paths: readonly string[]): Promise<Inputs | undefined> {
    const { namespace, values, substitute, comments } = this.options;
    const onTemplate = comments.scanFile.bind(comments);
    const isNamed = paths.some((path) => resolve(isChartFile(path) ? dirname(path) : path) === resolve(chart));
    return this.#render(chart, 'chart', () =>
      renderChart(chart, { namespace, values, substitute, onTemplate }).catch((error: unknown) => {
        // Many a sound chart fails without the values that it is installed with.
        const isExcused = !isNamed && error instanceof RenderFailed && !(error instanceof NotInstalled);
        throw isExcused ? new CannotRender(error.message) : error;
      }),
    );
  }

  /** Records what became of a root. Undefined if it was not rendered, and that is no error. */
  async #render(path: string, type: Root['type'], render: () => Promise<Input[]>): Promise<Inputs | undefined> {
    try {
      const inputs = this.options.render ? await render() : undefined;
      this.roots.push({ path, type, rendered: inputs !== undefined });
      return inputs?.filter(({ source }) => !this.#isExcluded(source.locate().file, false));
    } catch (error) {
      if (!(error instanceof CannotRender || error instanceof RenderFailed || error instanceof ManifestError))
        throw error;
      this.roots.push({ path, type, rendered: false, reason: error.message });
      if (error instanceof CannotRender) return undefined;
      return [error instanceof ManifestError ? error : new ManifestError(path, error.message)];
    }
  }

  async #readResource(file: string): Promise<ReadResult[]> {
    let results = this.#resources.get(resolve(file));
    if (!results) {
      this.#resources.set(resolve(file), (results = []));
      if (!this.#isExcluded(file, false)) for await (const result of await this.#read(file)) results.push(result);
    }
    return results;
  }

  async #read(file: string): Promise<AsyncIterable<ReadResult> | ReadResult[]> {
    const results = await classify(file, this.options.preprocess);
    if (typeof results !== 'string') return results;
    this.#passOver(file, results);
    this.options.comments.forget(file);
    return [];
  }

  #passOver(file: string, reason: PassedOver['reason']): void {
    if (!this.#passedOver.has(resolve(file))) this.#passedOver.set(resolve(file), { file, reason });
  }
}

/** What kustomizations use each file for, by its absolute path. */
type Uses = Map<string, 'resource' | 'patch' | 'not-a-manifest'>;

function usesOfFiles(roots: readonly KustomizeRoot[], broken: readonly ManifestError[]): Uses {
  const uses: Uses = new Map(broken.map(({ file }) => [resolve(file), 'not-a-manifest']));
  for (const kustomization of new Set(roots.flatMap(({ kustomizations }) => kustomizations))) {
    const { file, resources, configuration, dataFiles, patchFiles } = kustomization;
    const others = [file, ...resources, ...configuration, ...dataFiles.map((data) => data.file)];
    for (const other of others) uses.set(resolve(other), 'not-a-manifest');
    for (const patch of patchFiles) uses.set(resolve(patch), 'patch');
  }
  for (const { file } of roots.flatMap(({ resources }) => resources)) uses.set(resolve(file), 'resource');
  return uses;
}

function inFolder(result: ReadResult): Input | ManifestError {
  return result instanceof ManifestError ? result : { ...result, mayBeTemplate: true };
}
