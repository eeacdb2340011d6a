// What only a real API server can show. Its 150,000 pods are written straight to its etcd.
import { installDnsguard, run, startCluster } from '../test/e2e/support/index.js';
import { CONFIGURATIONS, encode } from '../test/e2e/support/installation.js';
import { readFileSync } from 'node:fs';
import { interleave, peakMebibytes, report, target, timed } from './measure.js';
import { claimOn, program } from './rig.js';
import { everyObject, podAddress } from './world.js';

const PODS = 150_000;
const MAX_TRANSACTION = 128;

export default async function realCluster(rig) {
  const cluster = await startCluster({ controllers: false, dns: false });
  try {
    await cluster.apiServer.stop();
    await fill(cluster.etcd.url);
    await cluster.apiServer.start();
    const dnsguard = await installDnsguard(cluster, { env: rig.env });
    await addedLatency(cluster, rig);
    await dnsguard.server.stop();
    await timeToReady(cluster, dnsguard);
  } finally {
    await cluster.stop();
  }
}

async function fill(etcdUrl) {
  let success = [];
  const commit = async () => {
    const response = await fetch(`${etcdUrl}/v3/kv/txn`, { method: 'POST', body: JSON.stringify({ success }) });
    const text = await response.text();
    if (!response.ok) throw new Error(`etcd answered ${text}`);
    success = [];
  };
  for (const { prefix, object } of everyObject(PODS)) {
    const { namespace, name } = object.metadata;
    const key = ['/registry', prefix, namespace, name].filter(Boolean).join('/');
    if (success.push({ requestPut: { key: encode(key), value: encode(JSON.stringify(object)) } }) === MAX_TRANSACTION)
      await commit();
  }
  await commit();
}

async function timeToReady(cluster, dnsguard) {
  const peaks = [];
  const milliseconds = await interleave(3, {
    async dnsguard(server) {
      const elapsed = await timed(async () => (server = await dnsguard.startServer()));
      if ((await server.metric('dnsguard_view_objects', { kind: 'Pod' })) !== PODS)
        throw new Error('the view lacks pods');
      peaks.push(peakMebibytes(server.pid));
      await server.stop();
      return elapsed;
    },
    bare: () =>
      timed(() =>
        run(process.execPath, [
          program('bare-list.js'),
          cluster.url,
          cluster.apiServer.caFile,
          dnsguard.serviceAccount.token,
        ]),
      ),
  });
  report('Seconds to ready from the real API server', {
    dnsguard: milliseconds.dnsguard / 1000,
    bare: milliseconds.bare / 1000,
    'peak MiB': Math.max(...peaks),
  });
  target('against a bare paged list', milliseconds.dnsguard / milliseconds.bare, 1.3);
}

/** team-0 is judged by dnsguard, team-1 by the do-nothing handler under the same registration, and team-2 by nothing. */
async function addedLatency({ api }, rig) {
  const doNothing = await rig.doNothing('0,1');
  const configuration = await api.get(CONFIGURATIONS[0]);
  const only = (namespace) => ({ matchLabels: { 'kubernetes.io/metadata.name': namespace } });
  const clientConfig = { url: doNothing.url, caBundle: encode(readFileSync(rig.files.ca)) };
  const webhooks = configuration.webhooks.map((hook) => ({ ...hook, clientConfig, namespaceSelector: only('team-1') }));
  await api.create({ ...configuration, metadata: { name: 'do-nothing' }, webhooks });
  await api.replace({
    ...configuration,
    webhooks: configuration.webhooks.map((hook) => ({ ...hook, namespaceSelector: only('team-0') })),
  });

  let made = 0;
  const create = (team) => () =>
    timed(() =>
      api.create(
        claimOn(
          [0, 1, 2].map((pod) => podAddress(team * 150 + pod)),
          `team-${team}`,
          `bench-${made++}`,
        ),
        {},
      ),
    );
  const contenders = { dnsguard: create(0), 'do-nothing': create(1), none: create(2) };
  await interleave(2000, contenders);
  const medians = await interleave(2000, contenders);
  report('Median ms for a create through the API server', medians);
  target(
    'added, against what the do-nothing webhook adds',
    (medians.dnsguard - medians.none) / (medians['do-nothing'] - medians.none),
    1.25,
  );
}
