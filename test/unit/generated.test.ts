import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadGenerators } from '../../scripts/generate.js';
import { projectRoot } from '../../scripts/tools/find.js';
import { describeWithTools } from '../e2e/support/suite.js';

for (const { name, generate, tools } of await loadGenerators()) {
  describeWithTools(`the generator ${name}`, tools, () => {
    test('gives the files that are committed', async () => {
      const files = Object.entries(await generate());
      expect(files).not.toEqual([]);
      for (const [path, content] of files) {
        expect(readFileSync(join(projectRoot, path), 'utf8'), `${path} is out of date: run make generate`).toBe(
          content,
        );
      }
    });
  });
}
