// How `check` starts, and how it and `audit` grow.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { cliFile, projectRoot, run } from '../test/e2e/support/index.js';
import { interleave, OTHER_MAIN, report, target, timed } from './measure.js';
import { program } from './rig.js';
import { everyObject } from './world.js';

const WRITTEN = ['Namespace', 'Service', 'Deployment', 'Ingress', 'NetworkPolicy'];

export default async function commands(rig) {
  const node = (...args) => run(process.execPath, args);
  const startUp = await interleave(31, {
    check: () => timed(() => node(cliFile, 'check', join(projectRoot, 'examples/etcd.yaml'))),
    ...(OTHER_MAIN && { other: () => timed(() => node(OTHER_MAIN, 'check', join(projectRoot, 'examples/etcd.yaml'))) }),
    'node -e 0': () => timed(() => node('-e', '0')),
  });
  report('Median ms to run', startUp);
  if (OTHER_MAIN) target('check, against the other build', startUp.check / startUp.other, 1);

  const results = [];
  let file;
  for (const pods of [15_000, 150_000]) {
    file = rig.write(`snapshot-${pods}.json`, '{"apiVersion": "v1", "kind": "List", "items": [\n');
    let count = 0;
    for (const { object } of everyObject(pods))
      appendFileSync(file, (count++ > 0 ? ',\n' : '') + JSON.stringify(object));
    appendFileSync(file, '\n]}\n');
    let result;
    const audit = async () =>
      (result = await node(
        '--import',
        program('report-memory.js'),
        cliFile,
        'audit',
        '--ruleset',
        'latest',
        '--state',
        file,
      ));
    const { milliseconds } = await interleave(3, { milliseconds: () => timed(audit) });
    if (result.stdout !== `${count} objects: 0 errors, 0 warnings.\n`)
      throw new Error(`the audit printed ${result.stdout}`);
    results.push({ seconds: milliseconds / 1000, MiB: Number(result.stderr) });
    report(`audit of a snapshot with ${pods} pods`, results.at(-1));
  }
  const graph = () => node('--import', program('report-memory.js'), cliFile, 'graph', '--state', file);
  let drawn;
  const { milliseconds } = await interleave(3, { milliseconds: () => timed(async () => (drawn = await graph())) });
  const large = { audit: results[1], graph: { seconds: milliseconds / 1000, MiB: Number(drawn.stderr) } };
  for (const [name, { seconds, MiB }] of Object.entries(large)) {
    target(`${name} of 150,000 pods, in seconds`, seconds, 10);
    target('the same, in MiB', MiB, 400);
  }
  if (OTHER_MAIN) {
    const audit = () => node(OTHER_MAIN, 'audit', '--ruleset', 'latest', '--state', file);
    report("the other build's audit", { seconds: (await timed(audit)) / 1000 });
  }
  for (const unit of ['seconds', 'MiB'])
    target(`ten times the size, in ${unit}`, results[1][unit] / results[0][unit], 12);

  const seconds = [];
  for (const pods of [15_000, 150_000]) {
    const manifests = [...everyObject(pods)].map(({ object }) => object).filter(({ kind }) => WRITTEN.includes(kind));
    const file = rig.write(`manifests-${pods}.json`, manifests.map((object) => JSON.stringify(object)).join('\n'));
    const check = () => timed(() => node(cliFile, 'check', file, '--ruleset', 'latest'));
    seconds.push((await interleave(3, { check })).check / 1000);
    report(`check of ${manifests.length} manifests`, { seconds: seconds.at(-1) });
  }
  target('ten times the manifests, in seconds', seconds[1] / seconds[0], 12);
}
