import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';

const SRC = fileURLToPath(new URL('../../src/', import.meta.url));

function importsOf(file) {
  const { importedFiles } = ts.preProcessFile(readFileSync(join(SRC, file), 'utf8'));
  const own = importedFiles.filter(({ fileName }) => fileName.startsWith('.'));
  return own.map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, '.ts')));
}

test('no file of src imports itself through others, not even late or for a type', () => {
  const files = readdirSync(SRC, { recursive: true }).filter((file) => file.endsWith('.ts'));
  const unvisited = new Set(files);
  const cycles = [];
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' > '));
    if (unvisited.delete(file)) for (const next of importsOf(file)) visit(next, [...trail, file]);
  };
  for (const file of files) visit(file, []);
  expect(importsOf(join('cli', 'main.ts'))).toContain(join('cli', 'check.ts'));
  expect(cycles).toEqual([]);
});
