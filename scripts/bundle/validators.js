// Has ajv compile the schemas of src/ into generated/validators.js, so that no command pays for that when it starts.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { _, Ajv } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { build, transform } from 'esbuild';

const FILE = 'generated/validators.js';
const TYPES = `import type { ValidateFunction } from 'ajv';
export default function (formats: Record<string, (text: string) => boolean>): Record<string, ValidateFunction>;
`;

const OPTIONS = {
  allowUnionTypes: true,
  strictNumbers: false,
  messages: false,
  // Limits count UTF-16 units, as `length` does. The code then needs nothing of ajv when it runs.
  unicode: false,
  logger: false,
  // Only the names matter here: src/meta/validators.ts passes the functions in.
  formats: { address: () => true, cidr: () => true, date: () => true },
  code: { source: true, formats: _`formats` },
};

export async function writeValidators() {
  mkdirSync('generated', { recursive: true });
  writeFileSync('generated/validators.d.ts', TYPES);
  // The modules that have the schemas import this file.
  if (!existsSync(FILE)) writeFileSync(FILE, 'export default () => ({});');
  const { schemas, policy, digestOf } = await loadSchemas();

  // These stop at the first error, so that a tenant's object can't make a million.
  const firstError = new Ajv(OPTIONS);
  const add = (ajv, id, schema) => (ajv.schemas[id] || ajv.addSchema(schema, id), id);
  // By reference, a nested mapping gets a function of its own. V8 needs 400 MiB to optimise a Cilium policy as one.
  const byReference = ({ type, nullable, items, ...rest }) => {
    if (!rest.properties) return { type, nullable, items: items && byReference(items), ...rest };
    const properties = Object.fromEntries(Object.entries(rest.properties).map(([key, one]) => [key, byReference(one)]));
    return { type, nullable, $ref: add(firstError, `mapping-${digestOf(rest)}`, { ...rest, properties }) };
  };
  const ids = schemas.map((schema) => add(firstError, digestOf(schema), byReference(schema)));

  const allErrors = new Ajv({ ...OPTIONS, allErrors: true, verbose: true });
  const blocks = [blockOf(firstError, ids), blockOf(allErrors, [add(allErrors, digestOf(policy), policy)])];
  const source = `export default function (formats) { const exports = {}; ${blocks.join('')} return exports; }`;
  // Every command loads it.
  writeFileSync(FILE, (await transform(source, { minify: true })).code);
}

/** Each Ajv numbers its functions from the start, so each needs a scope of its own. */
function blockOf(ajv, ids) {
  return `{\n${standaloneCode(ajv, Object.fromEntries(ids.map((id) => [id, id])))}}\n`;
}

/** The copy lies beside src/, so that its modules find the same packages and files. */
async function loadSchemas() {
  const folder = mkdtempSync('.schemas-');
  const load = (file) => import(pathToFileURL(resolve(folder, file.replace(/\.ts$/, '.js'))).href);
  try {
    const files = readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.ts'));
    await build({ entryPoints: files.map((file) => join('src', file)), outdir: folder, target: 'node20' });
    for (const file of files.sort()) {
      if (readFileSync(join('src', file), 'utf8').includes("/schema.js'")) await load(file);
    }
    const [{ toCompile }, { policySchema }, { knownIds }, { digestOf }] = await Promise.all(
      ['meta/schema.ts', 'policy/schema.ts', 'engine/policy.ts', 'text/digest.ts'].map(load),
    );
    return { schemas: toCompile, policy: policySchema(knownIds), digestOf };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
