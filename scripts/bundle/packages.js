import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|copyright|notice)/i;

/** The packages that `files` belong to, each version once, by name. */
export function packagesOf(files) {
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []));
  const byId = new Map([...folders].map(readPackage).map((found) => [`${found.name}@${found.version}`, found]));
  return [...byId.keys()].sort().map((id) => byId.get(id));
}

function readPackage(folder) {
  const read = (file) => readFileSync(join(folder, file), 'utf8').trim();
  const { name, version, license, author } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder)
    .filter((file) => LEGAL_FILE.test(file))
    .map(read);
  if (typeof license !== 'string') throw new Error(`${name} ${version} declares no licence, so it can't be shipped`);
  if (texts.length === 0) texts.push(`It comes with no licence file. Its author is ${author?.name ?? author}.`);
  return { name, version, license, texts };
}

export function licencesOf(packages) {
  const section = ({ name, version, license, texts }) => [`${name} ${version} (${license})`, ...texts].join('\n\n');
  const sections = ['dnsguard includes code of these packages.', ...packages.map(section)];
  return `${sections.join(`\n\n${'-'.repeat(80)}\n`)}\n`;
}

/** CycloneDX. A scanner could not tell from the bundle itself what is in it. */
export function sbomOf(project, packages) {
  const component = (type, { name, version, license }) => ({
    type,
    name,
    version,
    purl: `pkg:npm/${name.replace('@', '%40')}@${version}`,
    licenses: [{ expression: license }],
  });
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    version: 1,
    metadata: { component: component('application', project) },
    components: packages.map((found) => component('library', found)),
  };
}
