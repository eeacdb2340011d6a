import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { ManifestError } from '../manifest/error.js';
import { isFile } from '../manifest/folder.js';
import type { Manifest, ManifestObject } from '../manifest/objects.js';
import { isMapping, PieceParser } from '../manifest/parse.js';
import { type Preprocess, readAll } from '../manifest/read.js';
import { withoutCredentials } from '../text/url.js';
import { yamlDocument } from './config-file.js';
import type { Input } from './input.js';
import { KustomizeOrigins } from './kustomize-origins.js';
import type { KustomizeRoot } from './kustomize-roots.js';
import { kustomizeCause } from './render-errors.js';
import { CannotRender, NotInstalled, RenderFailed, runOffline } from './run-offline.js';

const ORIGIN = 'config.kubernetes.io/origin';

/** What kustomize refuses unless it is told to trust the repository, and the reason to give. */
const REFUSALS: readonly [RegExp, string][] = [
  [/external plugins disabled|unable to find plugin root/, 'it needs a kustomize plugin'],
  [/security; file .* is not in or below/, 'it needs --load-restrictor LoadRestrictionsNone'],
];

export interface RenderOptions {
  /** For the program's output. */
  readonly substitute: Preprocess;
  /** Gives the objects of a source file. */
  readonly readSource: (file: string) => Promise<readonly Manifest[]>;
}

/** Throws CannotRender or RenderFailed. */
export async function renderKustomization(root: KustomizeRoot, options: RenderOptions): Promise<Input[]> {
  await requireRenderable(root);
  const real = await realpath(root.path);
  const wrapper = await realpath(await mkdtemp(join(tmpdir(), 'dnsguard-')));
  const output = await buildWithOrigins(root, real, wrapper).finally(() => rm(wrapper, { recursive: true }));

  const origins = new KustomizeOrigins(root, options.readSource);
  const inputs: Input[] = [];
  for (const result of await readAll(root.path, output, options.substitute)) {
    if (result instanceof ManifestError) throw new RenderFailed(`its output can't be read: ${result.reason}`);
    const { object, origin } = takeOrigin(result.object);
    const file = origin === undefined ? root.top.file : join(root.path, relative(real, resolve(wrapper, origin)));
    inputs.push({ object, source: await origins.locatorOf(object, file) });
  }
  return inputs;
}

async function requireRenderable({ path, top, kustomizations, missing }: KustomizeRoot): Promise<void> {
  if (top.isComponent) throw new CannotRender('it is a component, and no kustomization here includes it');
  const [remote] = kustomizations.flatMap((kustomization) => kustomization.remote);
  if (remote) throw new CannotRender(`it needs ${withoutCredentials(remote)} from the network`);
  if (missing[0] !== undefined && (await isFile(join(path, 'Chart.yaml')))) {
    throw new CannotRender(`it expects the chart's output in ${missing[0]}`);
  }
}

/** Only the outermost kustomization can ask for origins, so the root is built from one that includes it. */
async function buildWithOrigins(root: KustomizeRoot, real: string, wrapper: string): Promise<Buffer> {
  const { sortOptions } = root.top;
  const kustomization = { resources: [relative(wrapper, real)], buildMetadata: ['originAnnotations'], sortOptions };
  await writeFile(join(wrapper, 'kustomization.yaml'), JSON.stringify(kustomization));
  const flags = root.kustomizations.some(({ usesHelm }) => usesHelm) ? ['--enable-helm'] : [];
  try {
    return await build([wrapper, ...flags]);
  } catch (error) {
    if (!(error instanceof RenderFailed)) throw error;
    // Without the wrapper, the error is the one that the user will see on running kustomize.
    return build([real, ...flags]);
  }
}

async function build(args: readonly string[]): Promise<Buffer> {
  for (const [program, command] of Object.entries({ kustomize: 'build', kubectl: 'kustomize' })) {
    try {
      return await runOffline(program, [command, ...args], causeOrRefusal);
    } catch (error) {
      if (!(error instanceof NotInstalled)) throw error;
    }
  }
  throw new NotInstalled('--render needs kustomize or kubectl, and neither is on the PATH');
}

function causeOrRefusal(stderr: string): string {
  const refusal = REFUSALS.find(([pattern]) => pattern.test(stderr));
  if (refusal) throw new CannotRender(refusal[1]);
  return kustomizeCause(stderr);
}

/** The object as the root itself would give it, and the file that holds or generates it. */
function takeOrigin(annotated: ManifestObject): { object: ManifestObject; origin?: string } {
  if (!isMapping(annotated.metadata) || !isMapping(annotated.metadata.annotations)) return { object: annotated };
  const { annotations, ...metadata } = annotated.metadata;
  const { [ORIGIN]: text, ...others } = annotations;
  if (typeof text !== 'string') return { object: annotated };
  if (Object.keys(others).length > 0) metadata.annotations = others;

  const fields = new PieceParser().parse(yamlDocument(ORIGIN, text));
  const origin = isMapping(fields) ? (fields.path ?? fields.configuredIn) : undefined;
  return { object: { ...annotated, metadata }, origin: typeof origin === 'string' ? origin : undefined };
}
