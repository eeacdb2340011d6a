// One namespace keeps 100 of a worst legal object in flight, while others go on writing. CASES=PATTERN picks some.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { casesFolder, readObjects, reviewOf, run, waitFor } from '../test/e2e/support/index.js';
import { endpoints, networkPolicy, pod } from '../test/support/objects.js';
import { peakMebibytes, quantile, report, target, timed } from './measure.js';
import { program } from './rig.js';
import { worstCases } from './worst.js';

const SECONDS = 7;
/** The flood opens its connections and V8 compiles. The worst wait in this time is reported by itself. */
const ONSET_MS = 2000;
const BYSTANDER_MS = 20;
const ADMINISTRATOR_MS = 300;
const LARGEST = 10;

/** The route and the timeout that the chart gives a write. A tenant can opt into mutations, and so into the shorter one. */
function routeFor({ kind, metadata, spec }) {
  const listsAddresses = kind.startsWith('Endpoint') || spec?.externalIPs;
  if (listsAddresses && metadata.namespace !== 'kube-system') return { path: '/validate', seconds: 10 };
  const isMutated = ['Service', 'Certificate'].includes(kind) && metadata.name !== 'kube-dns';
  return { path: '/validate/fail-open', seconds: isMutated ? 1 : 2 };
}

const bystander = endpoints('bystander/x', ['10.244.1.200']);
const cluster = readObjects(join(casesFolder, 'cluster.yaml'));
const dnsService = cluster.find(({ metadata }) => metadata.name === 'kube-dns');
const corefile = (plugin) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'kube-system', name: 'coredns' },
  data: { Corefile: `.:53 {\nkubernetes cluster.local in-addr.arpa\n${plugin} . 192.0.2.53\n}` },
});

/** An administrator's mistakes, each of which would take cluster DNS down, and the finding that each must get. */
const MISTAKES = {
  policies: {
    object: networkPolicy('kube-system/cuts-off', { ingress: [{ ports: [{ port: 9153 }] }] }),
    finding: 'deny: dnsguard: [dns-unreachable]',
  },
  Corefiles: { object: corefile('forward {'), oldObject: corefile('forward'), finding: 'deny: dnsguard: [corefile-' },
  Services: {
    object: { ...dnsService, spec: { ...dnsService.spec, ports: [{ name: 'metrics', port: 9153 }] } },
    oldObject: dnsService,
    finding: 'warn: dnsguard: [dns-service-hijack]',
  },
};

export default async function flood(rig) {
  const all = [];
  for (const one of (await worstCases()).filter(({ rule, name }) =>
    new RegExp(process.env.CASES ?? '').test(`${rule}, ${name}`),
  )) {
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
  for (const name of Object.keys(MISTAKES))
    target(`${name} that cut off DNS and passed, of ${sum(name)}`, sum(`${name} passed`), 0);
  target(`the flood's own writes that passed unjudged, of ${sum('writes')} in tenants' namespaces`, sum('unjudged'), 0);
  report('All floods', {
    cases: all.length,
    'with a policy to deny': all.filter((one) => one.policies).length,
    'worst ms at the onset': most('onset', all),
    'peak MiB': most('MiB', all),
  });
}

async function measure(rig, { state, write, replaces }) {
  const stored = [...cluster, pod('bystander/x', '10.244.1.200'), ...(state?.(LARGEST) ?? [])];
  const api = await rig.standIn(rig.write('cluster.json', JSON.stringify(stored)));
  // On one core its two processes could not show what they gain from being two.
  const server = await rig.dnsguard(api, undefined, '0,1');
  const urlFor = (object) => `${server.url}${routeFor(object).path}?timeout=${routeFor(object).seconds}s`;
  const bodyOf = (object, username, oldObject) =>
    Buffer.from(JSON.stringify(reviewOf(object, { oldObject, dryRun: true, userInfo: { username, groups: [] } })));
  /** Resolves to the answer, or to nothing if the API server would have given up. */
  function sender(username, object, oldObject) {
    const send = rig.sender(urlFor(object), { body: bodyOf(object, username, oldObject) });
    return async (answer) =>
      (await timed(async () => (answer = await send()))) < routeFor(object).seconds * 1000 ? answer : '';
  }

  const object = write(LARGEST);
  const sendBystander = sender('bystander', bystander);
  const mistakes = [];
  for (const [name, mistake] of Object.entries(MISTAKES)) {
    const send = sender('admin', mistake.object, mistake.oldObject);
    function hasFinding(answer) {
      if (answer.includes(mistake.finding)) return true;
      if (process.env.VERBOSE) console.error(name, answer.split('\r\n').at(-1) || 'came too late');
      return false;
    }
    const verdict = await waitFor(`a verdict on ${name}`, async () => {
      const answer = await send();
      return !answer.includes('"unjudged"') && answer;
    });
    await send();
    // Some cases' own policies let the queries in, so that one more cuts nothing off.
    if (hasFinding(verdict)) mistakes.push({ name, isCaught: async () => hasFinding(await send()) });
  }
  if (mistakes.length === 0) throw new Error("none of the administrator's mistakes gets its finding");
  await Promise.all(Array.from({ length: 64 }, sendBystander));

  const counts = {};
  const count = (key) => (counts[key] = (counts[key] ?? 0) + 1);
  const args = [
    program('flooder.js'),
    urlFor(object),
    rig.write('review.json', bodyOf(object, 'tenant', replaces?.(LARGEST))),
    rig.files.ca,
    SECONDS,
  ];
  const flooding = run(process.execPath, args.map(String));
  let [isOver, turns] = [false, 0];
  const repeat = async (work) => {
    while (!isOver) await work();
  };
  const [onset, latencies, onsetEndsAt] = [[], [], performance.now() + ONSET_MS];
  const [{ stdout, stderr }] = await Promise.all([
    flooding.finally(() => (isOver = true)),
    repeat(async () => {
      const expectAllowed = async () =>
        (await sendBystander()).includes('"allowed":true') || Promise.reject(new Error('refused'));
      (performance.now() < onsetEndsAt ? onset : latencies).push(timed(expectAllowed).catch(() => Infinity));
      await sleep(BYSTANDER_MS);
    }),
    repeat(async () => {
      await sleep(ADMINISTRATOR_MS);
      const { name, isCaught } = mistakes[turns++ % mistakes.length];
      count(name);
      if (!(await isCaught())) count(`${name} passed`);
    }),
  ]);
  const p99 = quantile(await Promise.all(latencies), 0.99);
  const restarts = await server.metric('dnsguard_worker_restarts_total');
  if (restarts > 0) throw new Error(server.output());
  process.stderr.write(stderr);
  // In kube-system no write is refused for its number, and so a late one passes.
  const own = object.metadata.namespace === 'kube-system' ? {} : JSON.parse(stdout);
  const result = {
    kind: object.kind,
    p99,
    onset: Math.max(...(await Promise.all(onset))),
    ...own,
    ...counts,
    MiB: peakMebibytes(server.pid),
  };
  await rig.stop();
  return result;
}
