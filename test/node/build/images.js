import { cpSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findTool, projectRoot } from '../../../scripts/tools/find.js';
import { run, temporaryFolder } from '../../e2e/support/processes.js';
import { cached } from './cache.js';
import { installFromConda } from './conda.js';
import { unpackDebian } from './debian.js';

export const PREVIOUS_RELEASE = '62a065b';

const NODE = 'nodejs=24.16.0';
const CONTAINERFILE = join(projectRoot, 'test/node/build/Containerfile');
/** By their stage in the Containerfile. */
const STAND_INS = { busybox: 'busybox:latest', coredns: 'coredns:latest', node: 'node:24-slim' };

/** The images that don't change with the sources. Gives their names, and the folder of the previous release. */
export async function buildFixedImages(buildah) {
  const coredns = findTool('coredns');
  const inputs = [NODE, STAND_INS, readFileSync(CONTAINERFILE, 'utf8'), statSync(coredns).size];
  await cached('stand-ins', inputs, async () => {
    const context = temporaryFolder();
    await unpackDebian(['busybox-static'], join(context, 'busybox'));
    cpSync(coredns, join(context, 'coredns/coredns'), { dereference: true });
    await unpackNode(join(context, 'node'));
    for (const [stage, name] of Object.entries(STAND_INS)) {
      await buildah.build(name, context, '--file', CONTAINERFILE, '--target', stage);
    }
  });

  const previousRelease = await cached('previous-release', [PREVIOUS_RELEASE, inputs], async (folder) => {
    const archive = join(temporaryFolder(), 'sources.tar');
    await run('git', ['archive', '--output', archive, PREVIOUS_RELEASE], { cwd: projectRoot });
    await run('tar', ['--extract', '--file', archive, '--directory', folder]);
    await buildah.build('dnsguard:previous', folder);
  });
  return { names: [...Object.values(STAND_INS), 'dnsguard:previous'], previousRelease };
}

/** The Dockerfile's image, from the working tree. */
export async function buildCurrentImage(buildah) {
  // With a tag, the first stage outlives the pruning, and the next run need not repeat `npm ci`.
  await buildah.build('dnsguard:build', projectRoot, '--target', 'build');
  await buildah.build('dnsguard:current', projectRoot);
  await buildah.prune();
  return 'dnsguard:current';
}

async function unpackNode(root) {
  await unpackDebian(['dash', 'coreutils'], root);
  await installFromConda([NODE], join(root, 'usr/local'));
  for (const unused of ['usr/share', 'usr/local/share', 'usr/local/include']) {
    rmSync(join(root, unused), { recursive: true, force: true });
  }
}
