// One namespace keeps 100 of a worst legal object in flight, while others go on writing. RULE=ID picks one rule's cases.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { casesFolder, readObjects, reviewOf } from '../test/e2e/support/index.js';
import { endpoints, networkPolicy, pod } from '../test/support/objects.js';
import { peakMebibytes, quantile, report, target, timed } from './measure.js';
import { LOAD_CORE, pin } from './rig.js';
import { worstCases } from './worst.js';

const IN_FLIGHT = 100;
const SECONDS = 5;
const BYSTANDER_MS = 20;
const LARGEST = 10;

/** The route and the timeout that the chart gives a kind. */
function routeFor({ kind }) {
  if (kind.startsWith('Endpoint')) return { path: '/validate', seconds: 10 };
  return { path: '/validate/fail-open', seconds: ['Service', 'Certificate', 'ConfigMap'].includes(kind) ? 1 : 2 };
}

const bystander = endpoints('bystander/x', ['10.244.1.200']);
const cutsOffDns = networkPolicy('kube-system/cuts-off', { ingress: [{ ports: [{ port: 9153 }] }] });

export default async function flood(rig) {
  await pin(process.pid, LOAD_CORE);
  const all = [];
  for (const one of (await worstCases()).filter(({ rule }) => new RegExp(process.env.RULE ?? '').test(rule))) {
    const result = await measure(rig, one);
    report(`${one.rule}, ${one.name}`, result);
    all.push(result);
  }
  const most = (key, results) => Math.max(0, ...results.map((one) => one[key]));
  const sum = (key) => all.reduce((total, one) => total + (one[key] ?? 0), 0);
  const ofAddresses = ({ kind }) => ['Endpoints', 'EndpointSlice', 'Service'].includes(kind);
  target(
    "p99 in ms of another namespace's addresses, beside other rules",
    most(
      'p99',
      all.filter((one) => !ofAddresses(one)),
    ),
    100,
  );
  target('the same, beside addresses and Services', most('p99', all.filter(ofAddresses)), 1000);
  target(`policies that cut off DNS and passed, of ${sum('policies')}`, sum('passed'), 0);
  target(`the flood's own writes that passed unjudged, of ${sum('writes')} in tenants' namespaces`, sum('unjudged'), 0);
  report('All floods', {
    cases: all.length,
    'with a policy to deny': all.filter((one) => one.policies).length,
    'peak MiB': most('MiB', all),
  });
}

async function measure(rig, { state, write }) {
  const stored = [
    ...readObjects(join(casesFolder, 'cluster.yaml')),
    pod('bystander/x', '10.244.1.200'),
    ...(state?.(LARGEST) ?? []),
  ];
  const api = await rig.standIn(rig.write('cluster.json', JSON.stringify(stored)));
  const server = await rig.dnsguard(api);
  /** Resolves to the answer, or to nothing if the API server would have given up. */
  function sender(object, username) {
    const { path, seconds } = routeFor(object);
    const review = reviewOf(object, { dryRun: true, userInfo: { username, groups: [] } });
    const send = rig.sender(`${server.url}${path}?timeout=${seconds}s`, { body: Buffer.from(JSON.stringify(review)) });
    return async (answer) => ((await timed(async () => (answer = await send()))) < seconds * 1000 ? answer : '');
  }

  const object = write(LARGEST);
  const [sendFlood, sendBystander, sendPolicy] = [
    sender(object, 'tenant'),
    sender(bystander, 'bystander'),
    sender(cutsOffDns, 'admin'),
  ];
  const isDenied = (answer) => answer.includes('"allowed":false') && answer.includes('[dns-unreachable]');
  // Some cases' own policies let the queries in, so that one more cuts nothing off.
  await sendPolicy();
  const hasPolicy = isDenied(await sendPolicy());
  await Promise.all(Array.from({ length: 64 }, sendBystander));

  const counts = { writes: 0, refused: 0, unjudged: 0, policies: 0, passed: 0 };
  const endsAt = performance.now() + SECONDS * 1000;
  const repeat = async (work) => {
    while (performance.now() < endsAt) await work();
  };
  const latencies = [];
  const isTenants = object.metadata.namespace !== 'kube-system';
  await Promise.all([
    ...Array.from({ length: IN_FLIGHT }, () =>
      repeat(async () => {
        const answer = await sendFlood();
        counts.writes += isTenants;
        counts.refused += answer.includes('"code":429');
        counts.unjudged +=
          isTenants && (answer === '' || (answer.includes('"allowed":true') && answer.includes('"unjudged"')));
      }),
    ),
    repeat(async () => {
      const expectAllowed = async () =>
        (await sendBystander()).includes('"allowed":true') || Promise.reject(new Error('refused'));
      latencies.push(timed(expectAllowed).catch(() => Infinity));
      await sleep(BYSTANDER_MS);
    }),
    repeat(async () => {
      await sleep(500);
      if (!hasPolicy) return;
      counts.policies++;
      const answer = await sendPolicy();
      counts.passed += !isDenied(answer);
    }),
  ]);
  const p99 = quantile(await Promise.all(latencies), 0.99);
  const restarts = await server.metric('dnsguard_worker_restarts_total');
  if (restarts > 0) throw new Error(server.output());
  const result = { kind: object.kind, p99, ...counts, MiB: peakMebibytes(server.pid) };
  await rig.stop();
  return result;
}
