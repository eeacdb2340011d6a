// What the continuous audit spends on each of the clusters in bench/audit, at two sizes. CASES=PATTERN picks some.
import { readdirSync } from 'node:fs';
import { Store } from '../dist/cache/store.js';
import { AuditScheduler } from '../dist/controller/audit-scheduler.js';
import { auditItem, everyItem } from '../dist/controller/work-queue.js';
import { resourcesOf, wholeCatalog } from '../dist/engine/catalog.js';
import { FairQueue } from '../dist/fairness/fair-queue.js';
import { buildPolicy } from '../dist/policy/policy.js';
import { waitFor } from '../test/e2e/support/index.js';
import { median, report, target } from './measure.js';

const folder = new URL('audit/', import.meta.url);
const ROUNDS = 9;
const policy = buildPolicy();

export default async function audit() {
  const modules = await Promise.all(readdirSync(folder).map((name) => import(new URL(name, folder).href)));
  const pattern = new RegExp(process.env.CASES ?? '');
  const cases = modules.flatMap((module) => module.default).filter(({ name }) => pattern.test(name));
  const all = [];
  for (const { name, objects, sizes } of cases) {
    const runs = [];
    for (let round = 0; round < ROUNDS; round++)
      runs.push([await measureTen(() => objects(sizes[0])), await measure(objects(sizes[1]))]);
    const middle = (size, key) => median(runs.map((pair) => pair[size][key]));
    const [small, large] = [{ cpu: middle(0, 'cpu') }, { cpu: middle(1, 'cpu'), dearest: middle(1, 'dearest') }];
    // Within each round, since the machine's speed changes from one to the next.
    const growth = median(runs.map(([ten, one]) => one.cpu / ten.cpu));
    all.push({ ...large, growth });
    report(`${name}, at ${sizes.join(' and ')}`, {
      'ms of CPU': `${Math.round(small.cpu)} and ${Math.round(large.cpu)}`,
      growth,
      'ms for the dearest object': large.dearest,
    });
  }
  const most = (key) => Math.max(...all.map((one) => one[key]));
  target(`the steepest of ${all.length} audits of ten times the size`, most('growth'), 12);
  report('At the larger size', { 'most ms of CPU': most('cpu'), 'ms for the dearest object': most('dearest') });
}

/** The mean of ten small passes. A single one is so short that one garbage collection can double it. */
async function measureTen(objects) {
  let cpu = 0;
  for (let count = 0; count < 10; count++) cpu += (await measure(objects())).cpu;
  return { cpu: cpu / 10 };
}

/** One pass over every object, which is the most that an edit can cause, by the server's own scheduler. */
async function measure(objects) {
  const cache = new Store();
  for (const object of objects)
    for (const resource of resourcesOf(object, policy)) cache.put(resource, cache.read(resource, object));
  const items = () => everyItem(wholeCatalog.audited, wholeCatalog, { cache, policy, now: Date.now() });
  let left = [...items().values()].flatMap((some) => [...some]).length;
  let dearest = 0;
  const examine = (item, context) => {
    const start = performance.now();
    const { failures } = auditItem(item, context, wholeCatalog);
    if (failures.length > 0) throw failures[0].error;
    dearest = Math.max(dearest, performance.now() - start);
    left--;
  };
  const scheduler = new AuditScheduler(
    new FairQueue(),
    () => ({ cache, policy, now: Date.now() }),
    examine,
    new AbortController().signal,
  );
  const before = process.cpuUsage();
  await scheduler.resync(items());
  await waitFor('the audit', () => left === 0);
  const { user, system } = process.cpuUsage(before);
  return { cpu: (user + system) / 1000, dearest };
}
