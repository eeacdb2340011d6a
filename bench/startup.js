// Time to ready, from a real API server.
import { run } from '../test/e2e/support/index.js';
import { interleave, peakMebibytes, report, target, timed } from './measure.js';
import { withRealCluster } from './real-cluster.js';
import { program } from './rig.js';

const PODS = 150_000;

export default () => withRealCluster(PODS, timeToReady);

async function timeToReady(cluster, dnsguard) {
  await dnsguard.server.stop();
  const peaks = [];
  const milliseconds = await interleave(3, {
    async dnsguard(server) {
      const elapsed = await timed(async () => (server = await dnsguard.startServer()));
      if ((await server.metric('dnsguard_view_objects', { kind: 'Pod' })) !== PODS)
        throw new Error('the cache lacks pods');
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
