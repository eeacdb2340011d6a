// The promises that tests hold at a smaller size, or without a clock.
import {
  endpointsObject,
  installDnsguard,
  NAMESPACE,
  startCluster,
  waitFor,
  WITH_FAULTY_RULES,
} from '../test/e2e/support/index.js';
import { startApiProxy } from '../test/e2e/support/api-proxy.js';
import { namedSlice, outsideAddress, runRaces, splitBetweenReplicas } from '../test/e2e/support/races.js';
import { report, target, timed } from './measure.js';
import { deploymentObject } from './world.js';

export default async function promises() {
  await withTwoReplicas();
  await withFaultyRules();
}

async function withTwoReplicas() {
  const cluster = await startCluster({ cases: true, dns: false });
  try {
    const { api } = cluster;
    const dnsguard = await installDnsguard(cluster);
    const proxy = await startApiProxy(cluster);
    await splitBetweenReplicas(
      cluster,
      await dnsguard.startServer({
        kubeconfig: (await cluster.serviceAccount(NAMESPACE, 'dnsguard', proxy.url)).kubeconfig,
      }),
    );

    const { otherRefusals, ...winners } = await runRaces(api, { namespaces: ['shop', 'tenant'], count: 1000 });
    report('Winners in 1,000 races across two replicas', winners);
    target('races without exactly one winner', 1000 - winners.one + otherRefusals.length, 0);

    const addresses = Array.from({ length: 1000 }, (_, index) => outsideAddress(5000 + index));
    target(
      'seconds to admit 1,000 new named addresses',
      (await timed(() => api.create(namedSlice('monitoring', 'large', addresses)))) / 1000,
      10,
    );

    const delays = [];
    for (let index = 0; index < 5; index++) {
      const [name, ip] = [`reused-${index}`, `10.244.2.${10 + index}`];
      const pod = await cluster.runPod({ namespace: 'tenant', name, ip });
      await api.create(endpointsObject('tenant', name, [{ ip, hostname: 'old' }]));
      await api.delete(pod);
      await cluster.runPod({ namespace: 'shop', name, ip });
      const events = `/api/v1/namespaces/tenant/events?fieldSelector=involvedObject.name=${name},reason=PtrTakeover`;
      delays.push(await timed(() => waitFor('the Event', async () => (await api.get(events)).items.length > 0)));
    }
    target("seconds from an address's reuse to its Event, worst of 5", Math.max(...delays) / 1000, 5);
  } finally {
    await cluster.stop();
  }
}

async function withFaultyRules() {
  const cluster = await startCluster({ cases: true, dns: false });
  try {
    const { api } = cluster;
    const dnsguard = await installDnsguard(cluster);
    await dnsguard.server.stop();
    const server = await dnsguard.startServer({ port: dnsguard.port, nodeArgs: WITH_FAULTY_RULES });
    for (const [index, name] of ['spins', 'hoards'].entries()) {
      const ip = `10.244.2.${20 + index}`;
      const pod = await cluster.runPod({ namespace: 'tenant', name, ip });
      const claim = await api.create(endpointsObject('tenant', name, [{ ip, hostname: 'old' }]));
      const { spec } = deploymentObject(0);
      const faulty = api.create(
        { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace: 'tenant', name }, spec },
        { dryRun: true },
      );
      await api.delete(pod);
      await cluster.runPod({ namespace: 'shop', name, ip });
      const delay = await timed(() =>
        waitFor('the quarantine', async () => !(await api.get(claim)).subsets[0].addresses),
      );
      target(`seconds from a reuse to its quarantine, while a rule ${name}`, delay / 1000, 5);
      await faulty;
      await waitFor(
        'a new worker',
        async () =>
          (await server.metric('dnsguard_worker_restarts_total')) > index &&
          (await server.metric('dnsguard_worker_up')),
      );
    }
  } finally {
    await cluster.stop();
  }
}
