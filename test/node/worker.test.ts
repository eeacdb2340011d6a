// A rule that allocates without end, under the chart's memory limit.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { deployment } from '../support/workloads.js';
import { endpointsObject } from '../e2e/support/objects.js';
import {
  api,
  exec,
  installDnsguard,
  kubectl,
  logsOf,
  NAMESPACE,
  replicas,
  tryTakeover,
  uninstallDnsguard,
  waitFor,
  waitForRollout,
} from './support/index.js';

const FAULTY_RULES = readFileSync(new URL('../e2e/support/faulty-rules.js', import.meta.url));
const MEBIBYTE = 1024 ** 2;

beforeAll(async () => {
  await installDnsguard();
  // Setting the variable replaces the image's, so its flag is given again.
  const options = `--max-old-space-size-percentage=75 --import=data:text/javascript;base64,${FAULTY_RULES.toString('base64')}`;
  await kubectl(['set', 'env', '-n', NAMESPACE, 'deployment/dnsguard', `NODE_OPTIONS=${options}`]);
  await waitForRollout();
});

afterAll(uninstallDnsguard);

test('it ends the worker and not the container, and addresses are judged throughout', async () => {
  const [replica] = await replicas();
  const dryRun = (object) => api.create(object, { dryRun: true, check: false });
  const harmless = endpointsObject('default', 'outside', [{ ip: '203.0.113.9' }]);
  const answers = [];
  const hoarding = dryRun(deployment('default/hoards'));
  await waitFor('the worker to be replaced', async () => {
    answers.push([await tryTakeover(), (await dryRun(harmless)).ok]);
    return /"reason":"it ended with SIG(ABRT|TRAP)"/.test(await logsOf(replica));
  });
  expect(answers).toEqual(answers.map(() => [expect.stringContaining('[ptr-takeover]'), true]));
  expect(await hoarding).toMatchObject({ ok: true });

  const misspelt = deployment('default/app', { env: { DNS_HOST: 'kube-dsn.kube-system.svc.cluster.local' } });
  await waitFor('the new worker to judge', async () =>
    (await dryRun(misspelt)).warnings.join().includes('[host-unresolvable]'),
  );
  const { stdout } = await exec(replica, 'cd /sys/fs/cgroup; cat memory.max memory.peak');
  const [limit, peak] = stdout.split('\n').map((bytes) => Math.round(bytes / MEBIBYTE));
  console.log(`The peak was ${peak} of ${limit} MiB.`);
  expect(limit).toBe(768);
  expect(peak).toBeGreaterThan(limit * 0.375);
  expect((await api.get(replica)).status.containerStatuses).toMatchObject([{ restartCount: 0 }]);
});
