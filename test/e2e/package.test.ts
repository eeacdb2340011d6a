// The ways in which dnsguard is shipped, each built from a copy of the sources and run outside the checkout.
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { endpoints } from '../support/objects.js';
import { findTool, postReview, projectRoot, reviewOf, run, startServer, temporaryFolder } from './support/index.js';
import { describeWithTools } from './support/suite.js';

const NPM_FLAGS = ['--prefer-offline', '--no-audit', '--no-fund'];
/** A registry may have its certificate from an authority of the machine's own. */
const NPM_ENV = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
const read = (...path) => readFileSync(join(...path), 'utf8');
const DOCKER_CONTEXT = read(projectRoot, '.dockerignore').match(/(?<=^!).*/gm);

test('the package has only devDependencies, or a global install from git would lose them', () => {
  expect(JSON.parse(read(projectRoot, 'package.json')).dependencies ?? {}).toEqual({});
});

describeWithTools('shipped', ['npm', 'git', 'kubectl'], () => {
  const root = temporaryFolder();
  const at = (...names) => join(root, ...names);
  const state = ['--state', at('examples/cluster.yaml')];

  function copyOfSources(name, sources) {
    for (const source of sources) cpSync(join(projectRoot, source), at(name, source), { recursive: true });
    return at(name);
  }
  const copyOfRepository = (name) => copyOfSources(name, [...DOCKER_CONTEXT, 'scripts/prepare.js', '.gitignore']);
  const lendDependencies = (folder) => symlinkSync(join(projectRoot, 'node_modules'), join(folder, 'node_modules'));

  async function checksAndServes(main, { node = process.execPath, ...options } = {}) {
    const checked = await run(node, [main, 'check', at('examples/takeover.yaml'), ...state], {
      check: false,
      cwd: root,
      ...options,
    });
    expect(checked).toMatchObject({ code: 1, stdout: expect.stringContaining('[ptr-takeover]') });
    const args = [...state, '--ca-out', at('writable/ca.crt'), '--policy', join(main, '../../../policies/strict.yaml')];
    const server = await startServer({ onStop: onTestFinished }, { node, main, args, cwd: root, ...options });
    const review = reviewOf(endpoints('tenant/x', ['10.244.1.10']));
    expect(
      await postReview(`${server.url}/validate`, review, { ca: readFileSync(at('writable/ca.crt')) }),
    ).toMatchObject({ allowed: false });
  }

  beforeAll(() => {
    cpSync(join(projectRoot, 'examples'), at('examples'), { recursive: true });
    mkdirSync(at('writable'));
    chmodSync(at('writable'), 0o777);
    chmodSync(root, 0o755);
  });

  // `make test-node` builds the real image. This is first, so that the unprivileged user is who creates ca.crt.
  describe("as the image's files", () => {
    const finalStage = read(projectRoot, 'Dockerfile')
      .split(/^FROM /m)
      .at(-1);
    const entrypoint = JSON.parse(/^ENTRYPOINT (.*)/m.exec(finalStage)[1]);
    const main = at(entrypoint.at(-1));
    const filesOf = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

    beforeAll(async () => {
      const context = copyOfSources('context', DOCKER_CONTEXT);
      lendDependencies(context);
      await run('npm', ['run', 'bundle'], { cwd: context });
      for (const [, sources, target] of finalStage.matchAll(/^COPY (?:--from=build \/app\/)?(\w.*) (\S+)$/gm)) {
        for (const source of sources.split(' ')) {
          cpSync(join(context, source), at('app', target === './' ? source : target), { recursive: true });
        }
      }
    });

    test('it runs as an unprivileged user', async () => {
      const [, uid, gid] = /^USER (\d+):(\d+)$/m.exec(finalStage).map(Number);
      expect([uid, gid]).not.toContain(0);
      // That user may be unable to enter the folder where Node is installed. conda's Node has its libraries beside it.
      cpSync(process.execPath, at('node'));
      const asUser = { node: at('node'), uid, gid, env: { LD_LIBRARY_PATH: join(process.execPath, '../../lib') } };
      await checksAndServes(main, process.getuid() === 0 ? asUser : {});
    });

    test('it is under 15 MB', () => {
      expect(filesOf(at('app')).reduce((sum, file) => sum + statSync(file).size, 0)).toBeLessThan(15e6);
    });

    test('every part that is imported late loads too', async () => {
      const parts = filesOf(at('app/dist')).filter((file) => /\.c?js$/.test(file) && file !== main);
      const script = `for (const part of ${JSON.stringify(parts)}) await import(part); console.log('loaded');`;
      expect(parts.length).toBeGreaterThan(1);
      expect((await run(process.execPath, ['--input-type=module'], { input: script })).stdout).toBe('loaded\n');

      const hosts = ['etcd', 'hosts', '--host', 'cp-1.example.com=192.0.2.1', '--out', at('hosts'), ...state];
      await run(process.execPath, [main, ...hosts]);
      expect(readdirSync(at('hosts'))).toContain('service.yaml');
    });

    test('every package whose code it holds has its licence, and is in the SBOM', () => {
      const code = filesOf(at('app/dist')).flatMap((file) => (/\.c?js$/.test(file) ? read(file) : []));
      const held = new Set(code.join('\n').match(/(?<=^\/\/ \S*node_modules\/)(?!\S*node_modules)(@[^/]+\/)?[^/]+/gm));
      const licences = read(at('app/dist/THIRD-PARTY-LICENSES'));
      const listed = JSON.parse(read(at('app/dist/sbom.cdx.json'))).components.map(({ name }) => name);
      expect(new Set(listed)).toEqual(held);
      expect(listed.filter((name) => !licences.includes(`\n${name} `))).toEqual([]);
      expect(licences).toContain(read(projectRoot, 'node_modules/commander/LICENSE').trim());
    });

    test('a stack trace names the line of the source', async () => {
      const fault = `const { parse } = JSON;
        JSON.parse = (text) => { if (text.includes('"dnsguard"')) throw new Error('fault'); return parse(text); };`;
      writeFileSync(at('fault.cjs'), fault);
      const args = ['--require', at('fault.cjs'), ...entrypoint.slice(1, -1), main, '--version'];
      const { stderr } = await run(process.execPath, args, { check: false });
      const [, file, line] = /^ +at .*\/(src\/.*\.ts):(\d+)/m.exec(stderr);
      expect(read(projectRoot, file).split('\n')[line - 1]).toContain('JSON.parse');
    });
  });

  describe('as a package', () => {
    async function expectWorking(modules, bin) {
      await checksAndServes(join(modules, 'dnsguard/bundle/cli/main.js'));
      const env = { PATH: [bin, process.env.PATH].join(delimiter) };
      for (const [command, ...args] of [['dnsguard'], [findTool('kubectl'), 'dnsguard']]) {
        expect(await run(command, [...args, 'check', at('examples/etcd.yaml'), ...state], { env })).toMatchObject({
          stdout: expect.stringContaining('0 denials'),
        });
      }
    }

    async function installInProject(name, source) {
      mkdirSync(at(name));
      writeFileSync(at(name, 'package.json'), '{}');
      await run('npm', ['install', source, ...NPM_FLAGS], { cwd: at(name), env: NPM_ENV });
      await expectWorking(at(name, 'node_modules'), at(name, 'node_modules/.bin'));
    }

    beforeAll(async () => {
      const cwd = copyOfRepository('repository');
      const settings = ['user.name=dnsguard', 'user.email=dnsguard@example.invalid', 'commit.gpgsign=false'];
      const commit = [...settings.flatMap((setting) => ['-c', setting]), 'commit', '-m', 'Sources'];
      for (const args of [['init'], ['add', '.'], commit]) await run('git', args, { cwd });
    });

    test('it installs from a tarball', async () => {
      const cwd = copyOfRepository('to-pack');
      lendDependencies(cwd);
      const { stdout } = await run('npm', ['pack', '--silent'], { cwd });
      await installInProject('from-tarball', join(cwd, stdout.trim().split('\n').at(-1)));
    });

    test('it installs from a git URL into a project', async () => {
      await installInProject('from-git', `git+file://${at('repository')}`);
    });

    test('it installs from a git URL globally', async () => {
      const args = ['install', '--global', '--prefix', at('global'), `git+file://${at('repository')}`];
      await run('npm', [...args, ...NPM_FLAGS], { cwd: root, env: NPM_ENV });
      await expectWorking(at('global/lib/node_modules'), at('global/bin'));
    });
  });
});

describeWithTools('the release workflow', ['actionlint'], () => {
  test('passes actionlint', async () => {
    const linted = await run('actionlint', ['.github/workflows/release.yaml'], { cwd: projectRoot, check: false });
    expect(linted).toMatchObject({ code: 0, stdout: '' });
  });
});
