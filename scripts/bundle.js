// Writes what the image and the package run: dnsguard with the code that it uses of other packages, and their licences.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { compile } from './bundle/compile.js';
import { licencesOf, packagesOf, sbomOf } from './bundle/packages.js';
import { writeValidators } from './bundle/validators.js';

const project = JSON.parse(readFileSync('package.json', 'utf8'));

await writeValidators();
rmSync('bundle', { recursive: true, force: true });
const packages = packagesOf(await compile('bundle'));
writeFileSync('bundle/THIRD-PARTY-LICENSES', licencesOf(packages));
writeFileSync('bundle/sbom.cdx.json', JSON.stringify(sbomOf(project, packages), null, 2));
