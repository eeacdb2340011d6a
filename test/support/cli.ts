import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const MAIN = fromRoot('bundle/cli/main.js');
export const UNBUNDLED = fromRoot('dist/cli/main.js');
export const CASES = fromRoot('test/fixtures/cases');
export const CLUSTER = join(CASES, 'cluster.yaml');

/** Objects as a stream of JSON documents, which every command reads as it reads YAML. */
export const asDocuments = (...objects) => objects.map((object) => JSON.stringify(object, null, 2)).join('\n');

/**
 * Runs the built command, and resolves to `{code, stdout, stderr, json}`. `input` is text or a list of objects.
 * It can't find the developer's kubeconfig or cluster.
 */
export function dnsguard(args, { input = '', env = {}, nodeArgs = [], cwd, main = MAIN } = {}) {
  const child = spawn(process.execPath, [...nodeArgs, main, ...args], {
    cwd,
    env: { PATH: process.env.PATH, KUBECONFIG: '/nonexistent', ...env },
  });
  const result = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (result.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (result.stderr += text));
  child.stdin.on('error', () => {}).end(Array.isArray(input) ? asDocuments(...input) : input);
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code) => {
      resolve({ ...result, code, json: result.stdout.startsWith('{') ? JSON.parse(result.stdout) : undefined });
    });
  });
}

/** Writes files (text, or lists of objects) into a folder that goes when the test ends, and returns the folder. */
export function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'dnsguard-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), Array.isArray(content) ? asDocuments(...content) : content);
  }
  return folder;
}

/** The same for one file. Returns its path. */
export const fileWith = (content, name = 'input.yaml') => join(folderWith({ [name]: content }), name);
