import { posix } from 'node:path';
import { CorefileReader } from '../../../src/model/corefile/reader.js';

export const PATH = '/etc/coredns/Corefile';

/** A container with just these files, by absolute path, and these variables. */
export const containerWith = (files = {}, env = {}) => ({
  env: (name) => (Object.hasOwn(env, name) ? env[name] : ''),
  read: (path) =>
    path === '/etc/resolv.conf' ? 'unknown' : Object.hasOwn(files, path) ? { text: files[path] } : 'missing',
  list: (directory) =>
    Object.keys(files)
      .filter((path) => posix.dirname(path) === directory)
      .map((path) => posix.basename(path)),
});

export const readerOf = (text, container = containerWith()) =>
  new CorefileReader({ text, path: PATH, container }, { mayHavePlugin: () => false });

/** A semicolon and a space stand for a line break. */
export const lines = (text) => text.replaceAll('; ', '\n');

/** What a stock release makes of the text. */
export const read = (text, version = '1.11.3', container?) => readerOf(lines(text), container).readAs(version);
