import { execFile } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** The absolute paths of the files under a folder that Git tracks, and of the folders on the way to them. */
export async function trackedUnder(folder: string): Promise<Set<string>> {
  // A repository's own configuration could name a program to run as its file monitor.
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z'];
  // Without Git, or outside a repository, nothing is tracked.
  const { stdout } = await promisify(execFile)('git', args, { cwd: folder, maxBuffer: MAX_OUTPUT_BYTES }).catch(() => ({
    stdout: '',
  }));
  const paths = new Set<string>();
  for (const file of stdout.split('\0').filter(Boolean))
    for (let path = resolve(folder, file); !paths.has(path); path = dirname(path)) paths.add(path);
  return paths;
}
