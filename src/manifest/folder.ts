import type { Dirent } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ManifestError } from './error.js';

const MANIFEST_NAME = /\.(json|ya?ml)$/i;

export interface FolderEntry {
  readonly path: string;
  /** `other` is a FIFO, a device, or a link to nothing or to a folder. Reading one might never end. */
  readonly type: 'folder' | 'file' | 'other';
}

/**
 * A folder's subfolders and the files that may hold manifests, in name order. Hidden entries are left out: folders
 * such as .github hold YAML that is not for Kubernetes.
 */
export async function listFolder(folder: string): Promise<FolderEntry[]> {
  const entries = (await readdir(folder, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith('.'))
    .filter((entry) => entry.isDirectory() || MANIFEST_NAME.test(entry.name) || entry.name === 'Kustomization')
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return Promise.all(
    entries.map(async (entry) => {
      const path = join(folder, entry.name);
      return { path, type: await typeOf(entry, path) };
    }),
  );
}

async function typeOf(entry: Dirent, path: string): Promise<FolderEntry['type']> {
  if (entry.isDirectory()) return 'folder';
  return entry.isFile() || (await isFile(path)) ? 'file' : 'other';
}

export function emptyFolder(folder: string): ManifestError {
  return new ManifestError(folder, 'the folder has no .yaml, .yml or .json file');
}

/** Whether a path leads to an ordinary file. */
export async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isFile() ?? false;
}

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}
