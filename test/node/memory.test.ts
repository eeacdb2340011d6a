// The worst legal objects, under the chart's memory limit. `make bench` measures all of them, and their time.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { worstCases } from '../../bench/worst.js';
import { CONFIGURATIONS, storedCa } from '../e2e/support/installation.js';
import { postReview, reviewOf } from '../e2e/support/reviews.js';
import {
  api,
  createNamespace,
  exec,
  installDnsguard,
  NAMESPACE,
  replicas,
  restoreClusterDns,
  stopClusterDns,
  uninstallDnsguard,
  waitFor,
} from './support/index.js';

const LARGEST = 10;
/** An emulated replica would take too long over more. */
const MOST_STORED = { Pod: 200, NetworkPolicy: 3, EndpointSlice: 15 };
const MEBIBYTE = 1024 ** 2;
/** kube-proxy ignores objects with these, and has no need to spend the guest's time on them. */
const NOT_PROXIED = { 'service.kubernetes.io/service-proxy-name': 'none', 'service.kubernetes.io/headless': '' };

const cases = await worstCases();
const stored = [];
let replica;

async function metric(series) {
  // A busy replica may close an idle connection just as it is used again.
  const scrape = async () => (await fetch(`http://${replica.status.podIP}:8080/metrics`)).text();
  const metrics = await waitFor('the metrics', scrape);
  return Number(new RegExp(`^${series} (\\d+)`, 'm').exec(metrics)[1]);
}

const cachedCount = (kind) => metric(`dnsguard_view_objects{kind="${kind}"}`);

async function store({ status, ...object }) {
  await createNamespace(object.metadata.namespace);
  object.metadata.labels = { ...object.metadata.labels, ...NOT_PROXIED };
  if (object.kind === 'Pod') object.spec = { schedulerName: 'none', containers: [{ name: 'main', image: 'none' }] };
  await api.create(object);
  stored.push(object);
  if (status) await api.patchStatus(object, status);
}

/** Stores a case's objects, except its cluster DNS, since there is a real one. Waits until the replica has them. */
async function storeState({ state }) {
  const objects = state(LARGEST).filter(({ metadata }) => metadata.namespace && metadata.namespace !== 'kube-system');
  for (const [kind, most] of Object.entries(MOST_STORED)) {
    const ofKind = objects.filter((object) => object.kind === kind).slice(0, most);
    if (ofKind.length === 0) continue;
    const expected = (await cachedCount(kind)) + ofKind.length;
    for (const object of ofKind) await store(object);
    await waitFor(`every ${kind} to be cached`, async () => (await cachedCount(kind)) >= expected);
  }
}

async function expectToHold(name) {
  const worst = cases.find((one) => one.name === name);
  await storeState(worst);

  // Straight to the pod, because the API server would not wait for an emulated one.
  const url = `https://${replica.status.podIP}:8443/validate?timeout=30s`;
  const tls = { ca: await storedCa({ api }), servername: `dnsguard.${NAMESPACE}.svc` };
  const review = reviewOf(worst.write(LARGEST), { dryRun: true });
  await expect.poll(async () => JSON.stringify(await postReview(url, review, tls))).toContain(worst.rule);

  const { stdout } = await exec(replica, 'cd /sys/fs/cgroup; cat memory.max memory.peak');
  const [limit, peak] = stdout.split('\n').map((bytes) => Math.round(bytes / MEBIBYTE));
  console.log(`The peak so far is ${peak} of ${limit} MiB.`);
  expect(limit).toBe(768);
  expect(peak).toBeLessThan(limit);
  expect((await api.get(replica)).status.containerStatuses).toMatchObject([{ restartCount: 0 }]);
}

beforeAll(async () => {
  await installDnsguard({ values: { policy: { ruleset: 'latest' } } });
  [replica] = await replicas();
  // With the webhooks away, objects past a limit get stored too.
  for (const configuration of CONFIGURATIONS) await api.delete(configuration);
});

afterAll(async () => {
  await uninstallDnsguard();
  for (const object of stored) await api.delete(object);
  await restoreClusterDns();
});

test("the heap may take most of the limit, and V8's young generation keeps its size", async () => {
  const { stdout } = await exec(replica, 'node -p "v8.getHeapStatistics().heap_size_limit"');
  expect(stdout / MEBIBYTE).toBeGreaterThanOrEqual(576);
  expect(stdout / MEBIBYTE).toBeLessThan(768);
  expect((await metric('nodejs_heap_space_size_total_bytes{space="new"}')) / MEBIBYTE).toBeGreaterThanOrEqual(4);
});

// Nothing is deleted between them, so the last one meets them all.
test.each(['a Service with thousands of names, and as many hostnames as targets', 'core ipBlocks'])(
  'the limit holds through %s',
  expectToHold,
);

test.each([
  'copies of one named address, which 50 slices of other namespaces name too',
  'fifteen slices of 100,000 distinct addresses',
])('the limit holds through %s', async (name) => {
  // CoreDNS would index them all too, on the same processor.
  await stopClusterDns();
  await expectToHold(name);
});
