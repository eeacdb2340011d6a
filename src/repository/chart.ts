import { readdir } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { ManifestError, type SourcePosition } from '../manifest/error.js';
import { isFile } from '../manifest/folder.js';
import { type Preprocess, readAll } from '../manifest/read.js';
import type { FieldPath } from '../meta/field-path.js';
import { compiled, keys, text } from '../meta/schema.js';
import { listOf, readConfigFile, readTextFile } from './config-file.js';
import type { Input, Origin } from './input.js';
import { helmCause } from './render-errors.js';
import { CannotRender, RenderFailed, runOffline } from './run-offline.js';

const schema = compiled(keys({ dependencies: listOf(keys({ name: text })) }));

export const isChartFile = (file: string): boolean => basename(file) === 'Chart.yaml';

/** The charts among some files. */
export class Charts {
  readonly #folders: Map<string, string>;

  constructor(files: readonly string[]) {
    this.#folders = new Map(files.filter(isChartFile).map((file) => [resolve(dirname(file)), dirname(file)]));
  }

  /** All but those that another has under charts/. */
  get roots(): string[] {
    return [...this.#folders.values()].filter((folder) => this.#owner(folder, 'charts') === undefined);
  }

  /** The root that renders a file, if it is a chart's template. */
  rootOf(file: string): string | undefined {
    let chart = this.#owner(file, 'templates');
    for (let outer = chart; outer !== undefined; outer = this.#owner(outer, 'charts')) chart = outer;
    return chart;
  }

  /** The chart that has a path somewhere under one of its own folders. */
  #owner(path: string, folderName: string): string | undefined {
    for (let folder = dirname(resolve(path)); folder !== dirname(folder); folder = dirname(folder)) {
      const chart = basename(folder) === folderName ? this.#folders.get(dirname(folder)) : undefined;
      if (chart !== undefined) return chart;
    }
    return undefined;
  }
}

/** A library has no objects of its own. */
export async function isLibrary(chart: string): Promise<boolean> {
  return /^type:\W+library\b/m.test(await readTextFile(join(chart, 'Chart.yaml')).catch(() => ''));
}

export interface ChartOptions {
  readonly namespace: string;
  /** Files that are laid over the chart's own values, in order. */
  readonly values: readonly string[];
  readonly substitute: Preprocess;
  /** Sees each template that gave an object. */
  readonly onTemplate: (file: string, text: string) => void;
}

/** Throws CannotRender, RenderFailed, or a ManifestError about Chart.yaml. */
export async function renderChart(chart: string, options: ChartOptions): Promise<Input[]> {
  await requireDependencies(chart);
  const sourceOf = async (path: string): Promise<string> =>
    (await isFile(join(chart, path))) ? readTextFile(join(chart, path)) : '';
  // Helm reads this flag as a line of CSV.
  const values = options.values.map((file) => `--values="${resolve(file).replaceAll('"', '""')}"`);
  const args = ['template', resolve(chart), '--namespace', options.namespace, ...values];
  const output = await runOffline('helm', args, (stderr) => helmCause(stderr, sourceOf));
  const rendered = output.toString().split(/\r\n?|\n/);

  let file = join(chart, 'Chart.yaml');
  const results = await readAll(chart, output, (piece) => {
    // Helm heads each document with its template's path, which starts with the chart's name.
    const [, path] = /^# Source: [^/\n]+\/(.+)/m.exec(piece.text) ?? [];
    if (path !== undefined) file = join(chart, path.replaceAll('/', sep));
    return options.substitute({ ...piece, start: { ...piece.start, file } });
  });

  const templates = new Map<string, Template>();
  const inputs: Input[] = [];
  for (const result of results) {
    if (result instanceof ManifestError) throw new RenderFailed(`the output of ${result.file}: ${result.reason}`);
    const path = result.source.file;
    const template = templates.get(path) ?? (await readTemplate(chart, path, options));
    templates.set(path, template);
    const locate = (field?: FieldPath, line?: number): Origin =>
      template.find(result.source.locate(field, line), rendered);
    inputs.push({ object: result.object, source: { locate } });
  }
  return inputs;
}

async function requireDependencies(chart: string): Promise<void> {
  const requirements = join(chart, 'requirements.yaml');
  const { dependencies } = await readConfigFile(
    (await isFile(requirements)) ? requirements : join(chart, 'Chart.yaml'),
    schema,
  );
  const present = await readdir(join(chart, 'charts')).catch((): string[] => []);
  const missing = dependencies.find(({ name }) => !present.some((entry) => entry.startsWith(name)));
  if (missing) throw new CannotRender(`its dependency ${missing.name} is not in charts/; run helm dependency build`);
}

/** The templates of a dependency that is still packed can't be pointed at. */
async function readTemplate(chart: string, file: string, { onTemplate }: ChartOptions): Promise<Template> {
  if (!(await isFile(file))) return new Template(join(chart, 'Chart.yaml'), '');
  const text = await readTextFile(file);
  onTemplate(file, text);
  return new Template(file, text);
}

const keyOf = (line: string): string => /^[\s-]*([^\s:]+:)/.exec(line)?.[1] ?? '';

/** Finds the line of a template that a rendered line came from: the only one with its text, or else with its key. */
class Template {
  /** Null where several lines are alike. */
  readonly #lines = new Map<string, Origin | null>();

  constructor(
    private readonly file: string,
    text: string,
  ) {
    for (const [index, line] of text.split('\n').entries()) {
      const origin = { file, line: index + 1, column: line.search(/[^\s-]|$/) + 1 };
      for (const each of new Set([line.trim(), keyOf(line)])) {
        if (each !== '') this.#lines.set(each, this.#lines.has(each) ? null : origin);
      }
    }
  }

  find(position: SourcePosition, rendered: readonly string[]): Origin {
    const line = rendered[position.line - 1] ?? '';
    return this.#lines.get(line.trim()) ?? this.#lines.get(keyOf(line)) ?? { file: this.file };
  }
}
