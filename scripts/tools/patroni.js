import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findTool, projectRoot } from './find.js';

/** Holds those packages of Patroni and PostgreSQL, and of their dependencies, that the system lacks. */
export const patroniRoot = join(projectRoot, '.tools', 'patroni');

const inEitherRoot = (path) => [join(patroniRoot, path), path].filter((one) => existsSync(one));
const subfolders = (folder) => readdirSync(folder).map((name) => join(folder, name));

/** The `command` and `env` that run Debian's Patroni, and PostgreSQL's `binDir`. Undefined if one is missing. */
export function findPatroni() {
  const [python] = inEitherRoot('/usr/bin/python3');
  const [patroni] = inEitherRoot('/usr/bin/patroni');
  const binDir = inEitherRoot('/usr/lib/postgresql')
    .flatMap(subfolders)
    .map((version) => join(version, 'bin'))
    .find((folder) => findTool('initdb', folder));
  if (!python || !patroni || !binDir) return undefined;

  const libraries = ['usr/lib', 'lib']
    .map((folder) => join(patroniRoot, folder))
    .filter((folder) => existsSync(folder))
    .flatMap(subfolders)
    .filter((folder) => folder.includes('-linux-'));
  const env = {
    PYTHONPATH: join(patroniRoot, 'usr/lib/python3/dist-packages'),
    LD_LIBRARY_PATH: libraries.join(delimiter),
  };
  return { command: [python, patroni], env, binDir };
}
