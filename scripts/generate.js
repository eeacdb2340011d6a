// Rewrites every generated file. It reads dist/, so run it as `make generate`.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { projectRoot } from './tools/find.js';

/**
 * The modules of scripts/generators. Each default-exports a function that gives `{relativePath: content}`.
 * One that runs programs exports their names as `tools`, and goes last, since they read what the others wrote.
 */
export async function loadGenerators() {
  const folder = new URL('generators/', import.meta.url);
  const load = async (name) => {
    const { default: generate, tools = [] } = await import(new URL(name, folder).href);
    return { name, generate, tools };
  };
  const names = readdirSync(folder).filter((name) => name.endsWith('.js'));
  return (await Promise.all(names.map(load))).sort((a, b) => a.tools.length - b.tools.length);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const { generate } of await loadGenerators()) {
    for (const [path, content] of Object.entries(await generate())) {
      const file = join(projectRoot, path);
      if (existsSync(file) && readFileSync(file, 'utf8') === content) continue;
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
      console.log(`wrote ${path}`);
    }
  }
}
