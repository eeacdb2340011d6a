// The guarantee, held against real CoreDNS after every step of random sequences. GUARANTEE_RUNS and GUARANTEE_SEED vary them.
import { Resolver } from 'node:dns/promises';
import { isDeepStrictEqual } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { loadCluster } from '../../src/state/live-state.js';
import { connect } from '../../src/kube/index.js';
import { entriesFor } from '../../src/model/addresses/holders.js';
import { endpointPtrs } from '../../src/model/addresses/reverse-lookup.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { explainAddress } from '../../src/report/address.js';
import { endpoints } from '../../src/resources/core/endpoints.js';
import { pods } from '../../src/resources/core/pod.js';
import { services } from '../../src/resources/core/service.js';
import { endpointSlices } from '../../src/resources/discovery/endpoint-slice.js';
import { endpointsObject, installDnsguard, reverseName, runCli, serviceObject, waitFor } from './support/index.js';
import { sampleSequences, SELECTING, Stage, TOLERANT } from './support/sequences.js';
import { describeCluster } from './support/suite.js';

const count = Number(process.env.GUARANTEE_RUNS ?? 8);
const seed = Number(process.env.GUARANTEE_SEED ?? 1);
const sequences = sampleSequences({ count, length: 40, seed });
const PARALLEL = 4;
const TIMEOUT = Math.max(count * 30_000, 240_000);
const NO_REPLY = 'no reply';
const podNetwork = { cidrs: ['10.244.0.0/16', 'fd00:244::/32'] };

const labelsOf = (name) => name.replace('.svc.cluster.local', '').split('.').reverse();
const namespaceOf = (name) => labelsOf(name)[0];
const isEndpoint = (name) => labelsOf(name).length > 2;
const isHostname = (name) => /^[ab]\./.test(name);

describeCluster(`${count} sequences of writes, from seed ${seed}`, {}, (cluster) => {
  const resolver = new Resolver({ timeout: 300, tries: 1 });
  let client;
  let server;
  let stages = 0;
  let dnsguard;

  beforeAll(async () => {
    resolver.setServers([`127.0.0.1:${cluster.dns.port}`]);
    client = await connect({ kubeconfig: cluster.kubeconfig });
    cluster.onStop(() => client.close());
    const [minor, patch] = /CoreDNS-1\.(\d+)\.(\d+)/.exec(cluster.dns.output()).slice(1).map(Number);
    const onlyNamed = ['11.4', '12.0'].includes(`${minor}.${patch}`);
    server = minor * 100 + patch < 904 ? 'CoreDNS 1.6.8 to 1.9.3' : onlyNamed ? 'CoreDNS 1.11.4 and 1.12.0' : 'CoreDNS';
  });

  const ask = (address) =>
    resolver.resolvePtr(reverseName(address)).then(
      (names) => names.sort(),
      ({ code }) => (code === 'ENOTFOUND' || code === 'ENODATA' ? [] : code === 'ETIMEOUT' ? NO_REPLY : code),
    );

  function agrees({ answers }, actual) {
    const { returns, records } = answers.find((answer) => answer.server === server);
    const names = records.map(({ name }) => name);
    if (returns === 'one') return actual.length === 1 && names.includes(actual[0]);
    return isDeepStrictEqual(actual, returns === 'nothing' ? NO_REPLY : names);
  }

  /** Waits until explain's prediction is CoreDNS's answer, and gives those answers and the state behind them. */
  function observe(stage) {
    return waitFor('explain to predict CoreDNS', async () => {
      const policy = buildPolicy();
      const cache = await loadCluster(client, policy, { resources: [pods, services, endpoints, endpointSlices] });
      const context = { cache, policy, now: Date.now() };
      const answers = new Map(await Promise.all(stage.addresses.map(async (address) => [address, await ask(address)])));
      for (const [address, actual] of answers) {
        const explanation = explainAddress(address, context);
        if (!agrees(explanation, actual))
          throw new Error(`${address}: CoreDNS gave ${actual}, against ${JSON.stringify(explanation)}`);
      }
      return { context, namesOf: (address) => (answers.get(address) === NO_REPLY ? [] : answers.get(address)) };
    });
  }

  /** Sends a marker through the mirroring controller and CoreDNS, behind whatever was written before. */
  async function flush(stage, index) {
    const [namespace] = stage.namespaces;
    const ip = stage.outsideAddresses[0].replace('198.18', '198.19');
    if (index === 0) await cluster.api.create(serviceObject(namespace, 'marker'));
    await cluster.api.apply(endpointsObject(namespace, 'marker', [{ ip, hostname: `step-${index}` }]));
    await waitFor('the marker', async () => (await ask(ip))[0]?.startsWith(`step-${index}.`), { interval: 10 });
  }

  /** An allowed write isn't read again, so the guarantee starts once the webhook's watch has seen that a pod is gone. */
  async function untilNoticed(namespace, ip) {
    if (!dnsguard) return;
    const probe = endpointsObject(namespace, 'probe', [{ ip }]);
    await waitFor(
      'the webhook to notice',
      async () => !(await cluster.api.create(probe, { dryRun: true, check: false })).ok,
      { interval: 10 },
    );
  }

  async function play(sequence, { quarantine }, tally) {
    const stage = new Stage(cluster, stages++, untilNoticed);
    await stage.setUp();
    await flush(stage, 0);
    let seen = await observe(stage);
    /** The names that each pod found on its address. No write added those. */
    const inherited = new Map();

    for (const [index, step] of sequence.entries()) {
      if (step.action === 'startPod') {
        const address = stage.podAddresses[step.slot];
        const stored = () =>
          endpointPtrs(address, seen.context, () => false).flatMap(({ name, ready }) => (ready ? name : []));
        // The marker doesn't pass through the slice controller, which may not have listed the former pod yet.
        const former = stage.pods.get(address)?.metadata.namespace;
        const isListed = () => stored().some((name) => name.includes(`.${TOLERANT}.${former}.`));
        if (former && (await cluster.api.get(serviceObject(former, TOLERANT), { check: false })).ok && !isListed())
          await waitFor("the former pod's slice", async () => ((seen = await observe(stage)), isListed()));
        const external = entriesFor(address, seen.context.cache).flatMap(({ source }) =>
          source?.kind === 'Service' ? `external.${source.namespace}.svc.cluster.local` : [],
        );
        inherited.set(address, [...stored(), ...external]);
      }
      const response = await stage.take(step);
      if (response) tally[response.ok ? 'admitted' : response.message.includes('dnsguard') ? 'denied' : 'invalid']++;
      await flush(stage, index + 1);
      seen = await observe(stage);

      const foreignNames = () =>
        [...stage.pods].flatMap(([address, { metadata }]) =>
          seen.namesOf(address).flatMap((name) => (namespaceOf(name) === metadata.namespace ? [] : { address, name })),
        );
      const isReuse = ({ address, name }) => inherited.get(address).includes(name) || labelsOf(name)[1] === SELECTING;
      const note = (harm) => tally.violations.push({ sequence: sequences.indexOf(sequence), index, step, harm });
      tally.reused += foreignNames().filter(isReuse).length;
      foreignNames()
        .filter((one) => !isReuse(one))
        .forEach(note);
      for (const address of stage.outsideAddresses) {
        const named = seen.namesOf(address).filter(isHostname);
        if (new Set(named.map(namespaceOf)).size > 1) note({ address, named });
      }
      // externalIPs have no readiness to take away, and the slice controller undoes a patch to a slice that it still keeps.
      const withdrawable = () =>
        foreignNames().filter(({ name }) => isEndpoint(name) && labelsOf(name)[1] !== TOLERANT);
      if (quarantine && withdrawable().length > 0) {
        const isClean = async () => ((seen = await observe(stage)), withdrawable().length === 0);
        await stage.whileBusy(() => waitFor(`the quarantine of ${JSON.stringify(withdrawable())}`, isClean));
      }
    }

    const [address] = stage.podAddresses;
    await waitFor('the command itself to agree', async () =>
      agrees((await runCli(cluster.admin, ['explain', address, '-o', 'json'])).json, await ask(address)),
    );
    await stage.tearDown();
  }

  async function playAll(options = {}) {
    const tally = { admitted: 0, denied: 0, invalid: 0, reused: 0, violations: [] };
    const queue = sequences.values();
    const work = async () => {
      for (const sequence of queue) await play(sequence, options, tally);
    };
    await Promise.all(Array.from({ length: PARALLEL }, work));
    console.log({ ...options, ...tally, violations: tally.violations.length });
    return tally;
  }

  test('break the property without dnsguard', { timeout: TIMEOUT }, async () => {
    const { violations } = await playAll();
    expect(violations.some(({ harm }) => harm.name)).toBe(true);
    expect(violations.some(({ harm }) => harm.named)).toBe(true);
  });

  test('add no foreign name with dnsguard, though reuse still leaves some', { timeout: TIMEOUT }, async () => {
    dnsguard = await installDnsguard(cluster, { policy: { podNetwork, quarantine: { enabled: false } } });
    const { violations, admitted, denied, reused } = await playAll();
    expect(violations).toEqual([]);
    expect(Math.min(admitted, denied, reused)).toBeGreaterThan(0);
  });

  test('leave none by reuse either, once quarantine has settled', { timeout: TIMEOUT }, async () => {
    await dnsguard.upgrade({ policy: { podNetwork } });
    // A reuse from before the new policy is only reported.
    await expect.poll(dnsguard.server.output).toContain('policy reloaded');
    expect((await playAll({ quarantine: true })).violations).toEqual([]);
    expect(await dnsguard.server.metric('dnsguard_quarantined_total')).toBeGreaterThan(0);
  });
});
