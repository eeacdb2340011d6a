// Records the fixtures of the compatibility test from a built checkout of a release: node record.js FOLDER
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { endpointsObject, NAMESPACE, run, startCluster, startServer } from '../../e2e/support/index.js';
import { freePort, temporaryFolder, waitFor } from '../../e2e/support/index.js';
import { SECRET } from '../../e2e/support/installation.js';
import { baselineRuns, dnsguard, FIXTURES, mainOf, observations } from './observe.js';

const root = resolve(process.argv[2]);
const chart = join(root, 'manifests/chart');
const write = (name, value) => writeFileSync(join(FIXTURES, name), `${JSON.stringify(value, null, 2)}\n`);

async function recordFacts() {
  const facts = {};
  for (const [name, observe] of Object.entries(observations)) facts[name] = [...new Set(await observe(root))];
  write('facts.json', facts);
}

async function recordBaselines() {
  const [folder, file] = [join(root, 'test/fixtures/rules'), join(temporaryFolder(), 'baseline.json')];
  const baselines = {};
  for (const rule of readdirSync(folder)) {
    const fixture = readdirSync(join(folder, rule)).find((name) => name.startsWith('fail-'));
    for (const args of baselineRuns(`${rule}/${fixture}`)) {
      await dnsguard(root, `${args} --write-baseline ${file}`);
      const baseline = JSON.parse(readFileSync(file, 'utf8'));
      if (baseline.findings.length > 0) baselines[args] = baseline;
    }
  }
  write('baselines.json', baselines);
}

/** A chart that installs what the release did for a server outside the cluster, to upgrade from. */
async function recordChart() {
  const url = 'https://url.invalid';
  const { stdout } = await run('helm', ['template', 'dnsguard', chart, '-n', NAMESPACE, '--set', `webhook.url=${url}`]);
  const template = stdout.replace(/^(# Source: .*| *)\n/gm, '').replaceAll(url, '{{ .Values.webhook.url }}');
  writeFileSync(join(FIXTURES, 'chart/templates/release.yaml'), template);
  for (const file of ['Chart.yaml', 'values.yaml']) copyFileSync(join(chart, file), join(FIXTURES, 'chart', file));
}

/** What the release's server stores in a real cluster. */
async function recordStoredObjects() {
  const cluster = await startCluster({ controllers: false, dns: false });
  try {
    const port = await freePort();
    const values = ['--set', `webhook.url=https://127.0.0.1:${port}`];
    await cluster.helm(['install', 'dnsguard', chart, '-n', NAMESPACE, '--create-namespace', ...values]);
    const args = ['--policy', join(FIXTURES, 'policies/every-key.yaml')];
    await startServer(cluster, { kubeconfig: cluster.kubeconfig, port, main: mainOf(root), args });
    const named = endpointsObject('default', 'files', [{ ip: '203.0.113.7', hostname: 'nfs' }]);
    await waitFor('the webhook to admit a name', () => cluster.api.create(named));
    const leases = await cluster.api.get(`/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`);
    const lastGoodPolicy = await waitFor('the copy of the policy', async () => {
      const copy = await cluster.api.get(`/api/v1/namespaces/${NAMESPACE}/configmaps/dnsguard-last-good-policy`);
      return copy.data && copy;
    });
    const objects = { lease: leases.items[0], secret: await cluster.api.get(SECRET), lastGoodPolicy };
    for (const { metadata } of Object.values(objects)) delete metadata.managedFields;
    write('stored.json', objects);
  } finally {
    await cluster.stop();
  }
}

await recordFacts();
await recordBaselines();
await recordChart();
await recordStoredObjects();
