// The worst legal object for each rule, at a tenth of its largest size and at that size. RULE=ID picks one rule's.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { casesFolder, cliFile, postReview, reviewOf, run, startServer } from '../test/e2e/support/index.js';
import { cpuTime, peakMebibytes, report, target, timed } from './measure.js';

const folder = new URL('worst/', import.meta.url);

/** Each has `rule`, `name`, `state(scale)` and `write(scale)`, and for an update perhaps `replaces(scale)`. The scale is 1 or 10. */
export async function worstCases() {
  const modules = await Promise.all(readdirSync(folder).map((name) => import(new URL(name, folder).href)));
  return modules.flatMap((module) => module.default);
}

export default async function worst(rig) {
  const all = [];
  for (const one of (await worstCases()).filter(({ rule }) => rule === (process.env.RULE ?? rule))) {
    const [small, large] = [await measure(rig, one, 1), await measure(rig, one, 10)];
    const pair = (key) => `${Math.round(small[key])} and ${Math.round(large[key])}`;
    report(`${one.rule}, ${one.name}`, { 'ms of CPU': pair('cpu'), MiB: pair('memory'), 'ms to audit': pair('audit') });
    all.push({ ...large, growth: large.audit / small.audit });
  }
  const most = (key) => Math.max(...all.map((one) => one[key]));
  target(`the dearest of ${all.length} writes, in ms of CPU`, most('cpu'), 1000);
  target('the highest peak of memory, in MiB', most('memory'), 768);
  target('the steepest audit of ten times the size', most('growth'), 12);
}

/** On a server that has judged nothing yet, so that nothing is compiled: the dearer of a CREATE and an UPDATE. */
async function measure(rig, { state, write, replaces = write }, scale) {
  const asFile = (name, objects) => rig.write(name, objects.map((object) => JSON.stringify(object)).join('\n'));
  const object = write(scale);
  const stored = state?.(scale) ?? [];
  const files = [join(casesFolder, 'cluster.yaml'), ...(stored.length > 0 ? [asFile('state.json', stored)] : [])];
  const common = ['--ruleset', 'latest', ...files.flatMap((file) => ['--state', file])];
  const { cert, key, ca } = rig.files;
  const server = await startServer({ onStop() {} }, { args: [...common, '--tls-cert', cert, '--tls-key', key] });
  try {
    const costs = [];
    for (const review of [reviewOf(object), reviewOf(object, { oldObject: replaces(scale) })]) {
      const before = cpuTime(server.pid);
      for (const route of ['mutate', 'validate']) {
        const answer = await postReview(`${server.url}/${route}`, review, { ca: readFileSync(ca) });
        if (JSON.stringify(answer).includes('internal-error')) throw new Error(server.output());
      }
      costs.push((cpuTime(server.pid) - before) / 1000);
    }
    const args = [cliFile, 'audit', ...common, '--state', asFile('write.json', [object]), '-o', 'json'];
    const audit = await timed(async () => {
      const { code, stderr } = await run('sh', ['-c', '"$@" >/dev/null', 'sh', process.execPath, ...args], {
        check: false,
      });
      if (code > 1) throw new Error(stderr);
    });
    return { cpu: Math.max(...costs), memory: peakMebibytes(server.pid), audit };
  } finally {
    await server.stop();
  }
}
