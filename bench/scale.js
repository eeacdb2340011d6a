// Memory, and the latency of reviews while the cache is busy, with 150,000 pods from the stand-in.
import { setTimeout as sleep } from 'node:timers/promises';
import { run, waitFor } from '../test/e2e/support/index.js';
import { ingress } from '../test/support/public-names.js';
import { cpuTime, interleave, peakMebibytes, quantile, report, target, timed } from './measure.js';
import { LOAD_CORE, pin, program, reviewFor, reviewWith, SERVER_CORE } from './rig.js';
import { podAddress, podObject } from './world.js';

const REVIEWS_A_SECOND = 200;
/** A replica's main process and its worker each watch the pods. */
const PROCESSES = 2;

export default async function scale(rig) {
  await pin(process.pid, LOAD_CORE);
  const api = await rig.standIn(150_000);
  const seconds = await interleave(3, {
    dnsguard: async (server) =>
      (await timed(async () => (server = await rig.dnsguard(api))).finally(() => server.stop())) / 1000,
    bare: async () =>
      (await timed(() =>
        run('taskset', [
          '--cpu-list',
          SERVER_CORE,
          process.execPath,
          program('bare-list.js'),
          api.url,
          rig.files.ca,
          'none',
        ]),
      )) / 1000,
  });
  report('Seconds to ready from the stand-in, on one core', {
    ...seconds,
    ratio: seconds.dnsguard / seconds.bare,
    'bytes a pod': JSON.stringify(podObject(0)).length,
  });

  const replicas = [];
  async function addReplica() {
    const server = await rig.dnsguard(api);
    const send = rig.sender(`${server.url}/validate`, reviewFor([0, 1, 2].map(podAddress), true));
    for (let count = 0; count < 3000; count++) await send();
    await Promise.all(Array.from({ length: 32 }, send));
    replicas.push({ ...server, send });
    return server;
  }
  const server = await addReplica();

  async function currentCaches() {
    for (const { metric } of replicas)
      await waitFor('a current cache', async () => (await metric('dnsguard_view_age_seconds')) < 15);
  }

  /** Sends at a steady rate whatever the answers do, so that a stall counts against every review that it holds up. */
  async function whileSending(what, work) {
    await currentCaches();
    const [sent, start, cpuBefore] = [[], performance.now(), cpuTime(server.pid)];
    let refused = 0;
    const send = () => replicas[sent.length % replicas.length].send();
    const timer = setInterval(() => sent.push(timed(() => send().catch(() => refused++))), 1000 / REVIEWS_A_SECOND);
    await work().finally(() => clearInterval(timer));
    const latencies = await Promise.all(sent);
    const elapsed = performance.now() - start;
    const cores = (cpuTime(server.pid) - cpuBefore) / 1000 / elapsed;
    const p99 = quantile(latencies, 0.99);
    report(`Reviews ${what}`, {
      seconds: elapsed / 1000,
      'median ms': quantile(latencies, 0.5),
      p99,
      'worst ms': Math.max(...latencies),
      cores,
      'peak MiB so far': peakMebibytes(server.pid),
    });
    target(`refused, of ${sent.length}`, refused, 0);
    return p99;
  }

  async function relist(delayMs) {
    const { listsEnded } = await api.control(`/expire?delay=${delayMs}`);
    await waitFor('the relist', () =>
      api
        .control('/status')
        .then((now) => Math.min(now.listsEnded - listsEnded, now.podWatches) >= PROCESSES * replicas.length),
    );
    await currentCaches();
  }

  for (const round of [1, 2]) target('p99 in ms', await whileSending(`during relist ${round}`, () => relist(0)), 50);
  await whileSending('during a relist that outlasts 30 s', () => relist(150));
  const p99 = await whileSending('while 500 pods a second change', async () => {
    const { changed } = await api.control('/churn?rate=500');
    await sleep(20_000);
    if ((await api.control('/churn?rate=0')).changed - changed < 9500) throw new Error('the stand-in fell behind');
  });
  target('p99 in ms', p99, 50);
  if ((await server.metric('dnsguard_view_objects', { kind: 'Pod' })) !== 150_000)
    throw new Error('the cache lost pods');
  target('peak memory in MiB, through all of that', peakMebibytes(server.pid), 450);

  const names = Array.from({ length: 3900 }, (_, index) => `${'n'.repeat(60)}.${'m'.repeat(60)}.h${index}.example.com`);
  const large = rig.write('review.json', reviewWith(ingress('tenant/large', names)).body);
  const flooder = [program('flooder.js'), `${server.url}/validate/fail-open?timeout=2s`, large, rig.files.ca, '20'];
  await whileSending('beside a flood of large Ingresses', () => run(process.execPath, flooder));
  target("peak memory in MiB with that, against the chart's limit", peakMebibytes(server.pid), 768);

  await addReplica();
  await whileSending('while two replicas on one core both relist for more than 30 s', () => relist(150));
}
