// The ways in which dnsguard is shipped, each built from a copy of the sources and run outside the checkout.
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { endpoints } from '../support/objects.js';
import { findTool, postReview, projectRoot, reviewOf, run, startServer, temporaryFolder } from './support/index.js';
import { describeWithTools } from './support/suite.js';

const NPM_FLAGS = ['--prefer-offline', '--no-audit', '--no-fund'];
const SOURCES = [
  'src',
  'policies',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  '.npmrc',
  '.gitignore',
  'LICENSE',
];

describeWithTools('shipped', ['npm', 'git', 'kubectl'], () => {
  const root = temporaryFolder();
  const at = (...names) => join(root, ...names);
  const state = ['--state', at('examples/cluster.yaml')];

  function copyOfSources(name) {
    for (const source of SOURCES) cpSync(join(projectRoot, source), at(name, source), { recursive: true });
    return at(name);
  }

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

  async function installed(name, source) {
    mkdirSync(at(name));
    writeFileSync(at(name, 'package.json'), '{}');
    await run('npm', ['install', source, ...NPM_FLAGS], { cwd: at(name) });
    await checksAndServes(at(name, 'node_modules/dnsguard/dist/cli/main.js'));
    const env = { PATH: [at(name, 'node_modules/.bin'), process.env.PATH].join(delimiter) };
    for (const [command, ...args] of [['dnsguard'], [findTool('kubectl'), 'dnsguard']]) {
      expect(await run(command, [...args, 'check', at('examples/etcd.yaml'), ...state], { env })).toMatchObject({
        stdout: expect.stringContaining('0 denials'),
      });
    }
  }

  beforeAll(() => {
    cpSync(join(projectRoot, 'examples'), at('examples'), { recursive: true });
    mkdirSync(at('writable'));
    chmodSync(at('writable'), 0o777);
    chmodSync(root, 0o755);
  });

  // First, so that the unprivileged user is the one who creates ca.crt.
  test("as the image's files, it runs as an unprivileged user", async () => {
    const context = copyOfSources('context');
    const stages = readFileSync(join(projectRoot, 'Dockerfile'), 'utf8')
      .split(/^FROM /m)
      .slice(1);
    for (const [stage, text] of ['build', 'final'].map((name, index) => [name, stages[index]])) {
      mkdirSync(at(stage));
      for (const [, instruction, rest] of text.matchAll(/^(COPY|RUN) (.*)/gm)) {
        if (instruction === 'RUN')
          await run('sh', ['-c', rest], {
            cwd: at(stage),
            env: { npm_config_prefer_offline: 'true', npm_config_audit: 'false' },
          });
        else copy(rest.split(' '), context, at(stage));
      }
    }
    expect(['src', 'node_modules/typescript'].filter((name) => existsSync(at('final', name)))).toEqual([]);

    const [, uid, gid] = /^USER (\d+):(\d+)$/m.exec(stages[1]).map(Number);
    const [, main] = /^ENTRYPOINT \["node", "\/app\/(.*)"]$/m.exec(stages[1]);
    expect(uid).not.toBe(0);
    // That user may be unable to enter the folder where Node is installed.
    cpSync(process.execPath, at('node'));
    const asUser = { node: at('node'), uid, gid, env: { LD_LIBRARY_PATH: sharedLibraries() } };
    await checksAndServes(at('final', main), process.getuid() === 0 ? asUser : {});
  });

  function copy(words, context, destination) {
    const target = words.at(-1);
    const fromBuild = words[0] === '--from=build';
    for (const source of words.slice(fromBuild ? 1 : 0, -1)) {
      const from = fromBuild ? at('build', source.replace('/app/', '')) : join(context, source);
      cpSync(from, join(destination, target === './' ? source : target), { recursive: true, verbatimSymlinks: true });
    }
  }

  /** conda's Node has its libraries beside it. */
  const sharedLibraries = () => join(process.execPath, '../../lib');

  test('as a tarball, it installs and runs', async () => {
    const cwd = copyOfSources('to-pack');
    symlinkSync(join(projectRoot, 'node_modules'), join(cwd, 'node_modules'));
    const { stdout } = await run('npm', ['pack', '--silent'], { cwd });
    await installed('from-tarball', join(cwd, stdout.trim().split('\n').at(-1)));
  });

  test('as a git repository, it installs and runs', async () => {
    const cwd = copyOfSources('repository');
    const identity = [
      '-c',
      'user.name=dnsguard',
      '-c',
      'user.email=dnsguard@example.invalid',
      '-c',
      'commit.gpgsign=false',
    ];
    for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Sources']])
      await run('git', args, { cwd });
    await installed('from-git', `git+file://${cwd}`);
  });
});
