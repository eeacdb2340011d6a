import { spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { projectRoot } from '../../../scripts/tools/find.js';
import { describeWithTools } from '../../e2e/support/suite.js';
import { dnsguard, folderWith, MAIN } from '../../support/cli.js';
import { invalid, yaml } from './support.js';

const read = (file) => readFileSync(join(projectRoot, file), 'utf8');
const files = { 'my app/bad.yaml': yaml(invalid()), 'my app/values.yaml': 'replicas: 1', 'empty/values.yaml': 'a: 1' };

test("the pre-commit hook's command checks the repository", async () => {
  const [program, ...args] = parse(read('.pre-commit-hooks.yaml'))[0].entry.split(' ');
  expect(Object.keys(JSON.parse(read('package.json')).bin)).toContain(program);
  expect(await dnsguard(args, { cwd: folderWith(files) })).toMatchObject({
    code: 1,
    stderr: '',
  });
});

describeWithTools('the GitHub Action', ['bash'], () => {
  /** Runs its last step as a runner would, with the built command in the place of the bundle. */
  function runAction(given) {
    const { inputs, runs } = parse(read('action.yml'));
    const { run, env } = runs.steps.at(-1);
    const valueOf = (name) => given[name] ?? inputs[name].default ?? '';
    const variables = Object.entries(env).map(([key, value]) => [key, valueOf(/inputs\.([\w-]+)/.exec(value)[1])]);
    const [cwd, actionPath] = [folderWith(files), folderWith({})];
    symlinkSync(join(projectRoot, 'action'), join(actionPath, 'action'));
    symlinkSync(dirname(dirname(MAIN)), join(actionPath, 'bundle'));
    const options = {
      cwd,
      encoding: 'utf8',
      env: { PATH: process.env.PATH, GITHUB_ACTION_PATH: actionPath, ...Object.fromEntries(variables) },
    };
    return { cwd, ...spawnSync('bash', ['-eo', 'pipefail', '-c', run], options) };
  }

  test('fails on a denial, which its problem matcher finds, and writes SARIF', () => {
    const { status, stdout, cwd } = runAction({
      paths: 'my app\nempty\n',
      ruleset: '2',
      args: '--exclude *.json',
      'sarif-file': 'out.sarif',
    });
    expect(status).toBe(1);
    const [place, message] = JSON.parse(read('action/problem-matcher.json')).problemMatcher[0].pattern;
    const lines = stdout.split('\n');
    expect(new RegExp(place.regexp).exec(lines[2]).slice(1)).toEqual(['my app/bad.yaml', '8', '5']);
    expect(new RegExp(message.regexp).exec(lines[3])[message.code]).toBe('record-invalid');
    expect(JSON.parse(readFileSync(join(cwd, 'out.sarif'), 'utf8')).runs[0].results).toHaveLength(1);
  });

  test('denies by the latest ruleset unless one is pinned', () => {
    const paths = join(projectRoot, 'examples/corefile.yaml');
    expect([runAction({ paths }).status, runAction({ paths, ruleset: '1' }).status]).toEqual([1, 0]);
  });

  test('can fail on a warning', () => {
    const paths = join(projectRoot, 'examples/corefile.yaml');
    expect(runAction({ paths, ruleset: '1', args: '--fail-on warning' }).status).toBe(1);
  });

  test('passes a clean repository, and fails when there is nothing to check', () => {
    expect(runAction({ args: '--write-baseline known.json' }).status).toBe(0);
    expect(runAction({ paths: 'empty' }).status).toBe(2);
  });
});
