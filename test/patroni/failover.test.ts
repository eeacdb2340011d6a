import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { findPatroni } from '../../scripts/tools/patroni.js';
import { installDnsguard } from '../e2e/support/index.js';
import { describeCluster } from '../e2e/support/suite.js';
import { SCOPE, startMember } from './members.js';

const options = { dns: false, tools: ['unshare'], lacking: findPatroni() ? [] : ['patroni'] };

describeCluster('Patroni', options, (cluster) => {
  let dnsguard;
  beforeAll(async () => {
    dnsguard = await installDnsguard(cluster);
  });

  async function published(namespace) {
    const { subsets = [] } = await cluster.api.get(`/api/v1/namespaces/${namespace}/endpoints/${SCOPE}`);
    return subsets.flatMap(({ addresses }) => addresses.map(({ ip }) => ip));
  }

  test.each([
    ['in a namespace that fails open', 'listed', '10.244.1', { webhook: { failOpenNamespaces: ['listed'] } }],
    ['in audit mode', 'audited', '10.244.2', { preset: 'audit' }],
  ])('fails over while dnsguard is frozen, %s', async (_, namespace, subnet, values) => {
    // Undefined leaves the chart's own timeout in place of the one that other tests use.
    await dnsguard.upgrade({
      values: { ...values, webhook: { ...values.webhook, failOpenTimeoutSeconds: undefined } },
    });
    await cluster.createNamespace(namespace);
    const first = await startMember(cluster, { namespace, name: 'db-0', ip: `${subnet}.10` });
    await first.waitFor('it was the primary', () => first.is('primary'));
    const second = await startMember(cluster, { namespace, name: 'db-1', ip: `${subnet}.11` });
    await second.waitFor('it was a replica', () => second.is('replica'));
    await expect.poll(() => published(namespace)).toEqual([`${subnet}.10`]);

    const callsBefore = await failedCalls();
    dnsguard.server.signal('SIGSTOP');
    onTestFinished(() => dnsguard.server.signal('SIGCONT'));
    first.terminate();
    await second.waitFor('it took over', () => second.is('primary'));
    await expect.poll(() => published(namespace)).toEqual([`${subnet}.11`]);
    expect(await failedCalls()).toBeGreaterThan(callsBefore);
  });

  /** How often the API server has given up on a webhook, and let the write pass. */
  async function failedCalls() {
    const series = (await cluster.api.get('/metrics')).matchAll(
      /^apiserver_admission_webhook_fail_open_count.* (\d+)$/gm,
    );
    return [...series].reduce((sum, [, count]) => sum + Number(count), 0);
  }
});
