import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../../scripts/tools/find.js';

export const cacheFolder = join(projectRoot, '.tools', 'test-node');

/** Gives the folder `name` of the cache. `build` fills it, unless it last did so from the same `inputs`. */
export async function cached(name, inputs, build) {
  const folder = join(cacheFolder, name);
  const stampFile = `${folder}.stamp`;
  const stamp = createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return folder;

  // The stamp goes first and comes back last, so an interrupted build is never taken for a whole one.
  for (const path of [stampFile, folder]) rmSync(path, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await step(`Building .tools/test-node/${name}`, () => build(folder));
  writeFileSync(stampFile, stamp);
  return folder;
}

/** Says what is taking the time. */
export async function step(what, work) {
  const start = Date.now();
  console.log(`${what} ...`);
  const result = await work();
  console.log(`${what} took ${Math.round((Date.now() - start) / 1000)} s`);
  return result;
}
