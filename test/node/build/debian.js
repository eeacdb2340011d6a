// Debian's packages, unpacked into folders. Nothing is installed on this machine, and no package's script runs.
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { run, temporaryFolder } from '../../e2e/support/processes.js';
import { cached } from './cache.js';

let lists;

async function updateLists() {
  const folder = temporaryFolder();
  mkdirSync(join(folder, 'partial'));
  // An unrelated source may be away. If one that matters is, the download says so.
  await aptGet([`Dir::State::Lists=${folder}`, `Dir::Cache=${temporaryFolder()}`], ['update'], { check: false });
  return folder;
}

function aptGet(settings, args, options) {
  const overrides = [...settings, 'APT::Sandbox::User=root'].map((setting) => `-o${setting}`);
  return run('apt-get', ['-qq', ...overrides, ...args], options);
}

/** Unpacks `packages` and what they depend on. With `forThisMachine`, it leaves out what is installed here. */
export async function unpackDebian(packages, root, { forThisMachine = false } = {}) {
  const cache = temporaryFolder();
  const archives = join(cache, 'archives');
  mkdirSync(join(archives, 'partial'), { recursive: true });
  const settings = [`Dir::State::Lists=${await (lists ??= updateLists())}`, `Dir::Cache=${cache}`];
  if (!forThisMachine) settings.push('Dir::State::status=/dev/null');
  await aptGet(settings, ['install', '--download-only', '--reinstall', '--no-install-recommends', ...packages]);
  for (const archive of readdirSync(archives).filter((name) => name.endsWith('.deb'))) {
    await run('dpkg-deb', ['--extract', join(archives, archive), root]);
  }
}

/** Where QEMU is, and the environment in which it runs from there. */
export async function unpackQemu() {
  const packages = ['qemu-system-x86', 'qemu-system-common', 'qemu-system-data', 'seabios'];
  const root = await cached('qemu', packages, (folder) => unpackDebian(packages, folder, { forThisMachine: true }));
  const libraries = join(root, 'usr/lib/x86_64-linux-gnu');
  return {
    program: join(root, 'usr/bin/qemu-system-x86_64'),
    firmware: [join(root, 'usr/share/seabios'), join(root, 'usr/share/qemu')],
    env: {
      LD_LIBRARY_PATH: `${libraries}:${join(root, 'lib/x86_64-linux-gnu')}`,
      QEMU_MODULE_DIR: join(libraries, 'qemu'),
    },
  };
}
