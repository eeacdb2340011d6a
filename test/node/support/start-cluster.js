// vitest's global setup: one control plane and one guest for all the files.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, temporaryFolder } from '../../e2e/support/processes.js';
import { cacheFolder, step } from '../build/cache.js';
import { startControlPlane } from './control-plane.js';
import { createNetwork, TAP } from './network.js';
import { startGuest } from './qemu.js';

export default async function startCluster({ provide }) {
  await createNetwork();
  const { guest, previousRelease } = JSON.parse(process.env.TEST_NODE);
  const programs = {};

  async function stop() {
    const logs = join(cacheFolder, 'logs');
    mkdirSync(logs, { recursive: true });
    for (const [name, program] of Object.entries(programs).reverse()) {
      await program.stop();
      writeFileSync(join(logs, `${name}.log`), program.output());
    }
    console.log("The guest's console and the control plane's logs are in .tools/test-node/logs.");
  }

  try {
    const access = await step('Starting the control plane', () => startControlPlane(temporaryFolder(), programs));
    const kubectl = (...args) => run('kubectl', ['--kubeconfig', access.kubeconfig, '--cache-dir=', ...args]);
    await step('Starting the node and cluster DNS', async () => {
      cpSync(access.kubeconfig, join(guest.files, 'kubeconfig'));
      programs.guest = await startGuest({ ...guest, script: 'node', tap: TAP });
      await kubectl('apply', '--filename', join(import.meta.dirname, 'coredns.yaml'));
      const dnsIsUp = () => kubectl('-n', 'kube-system', 'rollout', 'status', 'deployment/coredns', '--timeout=10s');
      await programs.guest.waitFor('CoreDNS was ready', dnsIsUp, { timeout: 600_000 });
    });
    provide('cluster', { ...access, previousRelease });
  } catch (error) {
    await stop();
    throw error;
  }
  return stop;
}
