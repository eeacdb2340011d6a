// What a webhook adds to a create through a real API server.
import { readFileSync } from 'node:fs';
import { CONFIGURATIONS, encode } from '../test/e2e/support/installation.js';
import { interleave, report, target, timed } from './measure.js';
import { withRealCluster } from './real-cluster.js';
import { claimOn } from './rig.js';
import { podAddress } from './world.js';

export default (rig) => withRealCluster(15_000, (cluster) => addedLatency(cluster, rig));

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

  const create = (team) => async () => {
    const claim = claimOn(
      [0, 1, 2].map((pod) => podAddress(team * 150 + pod)),
      `team-${team}`,
    );
    const elapsed = await timed(() => api.create(claim));
    await api.delete(claim);
    return elapsed;
  };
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
