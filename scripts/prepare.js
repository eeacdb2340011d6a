// npm runs this before it packs dnsguard, and when it installs it from a folder or a git URL.
//
// For a git URL, npm clones into its cache and runs `npm install` there. That inherits --global, so it installs no
// dependencies, and swaps the folder that the package was to fill for a link to the clone, which is then deleted.
// Whatever npm had put in that folder is lost too, which is why package.json has only devDependencies.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join, sep } from 'node:path';

const { npm_execpath: npmCli, npm_config_cache: cache, npm_package_name: name } = process.env;
const npm = (...args) => execFileSync(process.execPath, [npmCli, ...args], { encoding: 'utf8' }).trim();
const realPath = (path) => (path && existsSync(path) ? realpathSync(path) : undefined);

function undoGlobalLink() {
  const installed = join(npm('prefix', '--global'), process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  if (realPath(installed) !== process.cwd()) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

if (!existsSync('node_modules')) npm('ci', '--global=false', '--location=project', '--include=dev', '--ignore-scripts');
// Outside the cache, a link is what the user asked for.
if (process.cwd().startsWith(realPath(cache) + sep)) undoGlobalLink();
await import('./bundle.js');
