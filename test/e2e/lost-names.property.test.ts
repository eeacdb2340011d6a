// Holds `name-lost`, in the webhook and in `check`, against what real CoreDNS answers before and after random changes.
// LOST_NAMES_SEED picks other changes, and LOST_NAMES_TEAMS and LOST_NAMES_ROUNDS make more of them.
import { isDeepStrictEqual } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { asDocuments } from '../support/cli.js';
import { service, slice } from '../support/objects.js';
import { coreDns, corefile, deployment, statefulSet, workload } from '../support/workloads.js';
import { installDnsguard, objectPath, run, runCli, startCoreDns, waitFor } from './support/index.js';
import {
  calling,
  CHANGES,
  DELETE_NAMESPACE,
  ON_NODE,
  randomSource,
  randomTeam,
  usesOf,
} from './support/random-changes.js';
import { settle } from './support/settling.js';
import { describeCluster } from './support/suite.js';

const SEED = Number(process.env.LOST_NAMES_SEED ?? 1);
const TEAMS = Number(process.env.LOST_NAMES_TEAMS ?? 10);
const ROUNDS = Number(process.env.LOST_NAMES_ROUNDS ?? 2);

const random = randomSource(SEED);

/** Each team makes one change a round, so that they share the wait for the controllers. */
function planRounds(first) {
  const deck = [];
  const deal = (team, mayEditCorefile) => {
    for (;;) {
      const fits = ({ ofCorefile }) => mayEditCorefile || !ofCorefile;
      if (!deck.some(fits)) deck.push(...random.shuffled(CHANGES));
      const [change] = deck.splice(deck.findIndex(fits), 1);
      if (change.make(team, random.pick)) return change;
    }
  };
  let teams = first;
  return Array.from({ length: ROUNDS }, (_, round) => {
    const steps = [];
    for (const before of teams) {
      const after = structuredClone(before);
      // The namespace controller waits for five seconds, so only one round needs it.
      const deletes = round === ROUNDS - 1 && before.id % 4 === 0 && DELETE_NAMESPACE.make(after, random.pick);
      const change = deletes ? DELETE_NAMESPACE : deal(after, !steps.some((step) => step.change.ofCorefile));
      steps.push({ before, after, change });
    }
    teams = steps.map(({ after }) => after);
    return steps;
  });
}

const CONTROLLERS = ['deployment', 'replicaset', 'statefulset'];

describeCluster('names that random changes take away', { dns: false, controllers: CONTROLLERS }, (cluster) => {
  /** For each change: the names that CoreDNS `lost` and `kept`, and what was said of it. */
  const trials = [];
  let [version, dns, dnsguard] = [];
  let mark = 0;

  function pluginsOf(teams) {
    const lines = (key, format) => teams.flatMap((team) => Object.entries(team[key]).map(format)).join('\n');
    return [
      `rewrite name mark-${mark}.example mark-${mark}.default.svc.cluster.local`,
      lines('rewrites', ([from, to]) => `rewrite name ${from} ${to}`),
      `hosts /dev/null {\n192.0.2.1 router.example\n${lines('hosts', ([name, ip]) => `${ip} ${name}`)}\nfallthrough\n}`,
    ].join('\n');
  }
  const dnsObjects = (teams) => coreDns(corefile({ plugins: pluginsOf(teams) }), version);
  const configMapOf = (teams) => dnsObjects(teams)[1];

  /** A watch keeps its order, so whoever knows of a new name that takes one object of each kind knows of all before it. */
  async function catchUp(teams) {
    await settle(
      cluster.api,
      teams.flatMap(({ deleted }) => deleted ?? []),
    );
    const path = `default/mark-${++mark}`;
    const name = `mark-${mark}.example`;
    const marker = service(path, { clusterIP: 'None' });
    const endpoints = { ...slice(path, [{ ip: `203.0.113.${mark}` }]), ports: [{ port: 80 }] };
    endpoints.metadata.labels = { 'kubernetes.io/service-name': marker.metadata.name };
    const callers = [
      deployment(`${path}-a`, calling([name])),
      statefulSet(`${path}-b`, calling([name])),
      workload('Pod', `${path}-c`, calling([name])),
    ];
    for (const object of [marker, endpoints, ...callers, configMapOf(teams)]) await cluster.api.apply(object);

    // It forwards nowhere, so a name that leaves the cluster has no answer.
    await dns?.stop();
    const kubernetes = `kubernetes cluster.local {\nkubeconfig ${cluster.kubeconfig} e2e\nttl 0\n}`;
    dns = await startCoreDns(cluster.folder, `${pluginsOf(teams)}\n${kubernetes}`);
    await dns.waitFor('CoreDNS caught up', async () => (await dns.a(name)).length > 0);
    await waitFor('dnsguard to catch up', async () => {
      const { warnings } = await cluster.api.delete(marker, { dryRun: true, check: false });
      return callers.every(({ metadata }) => warnings.join().includes(metadata.name));
    });
  }

  async function resolves({ name, namespace }) {
    const domains = [`${namespace}.svc.cluster.local`, 'svc.cluster.local', 'cluster.local'];
    for (const query of [...(name.endsWith('.') ? [] : domains.map((domain) => `${name}.${domain}`)), name]) {
      const records = await dns.lookUp(query, name.startsWith('_') ? 'SRV' : 'A').catch((error) => {
        if (error.code !== 'ESERVFAIL') throw error;
        return [];
      });
      if (records.length > 0) return true;
    }
    return false;
  }

  async function resolving(teams) {
    const keys = new Set();
    for (const use of teams.flatMap(usesOf)) if (await resolves(use)) keys.add(use.key);
    return keys;
  }

  /** As a repository that holds every team would be checked. A namespace goes from one by losing all that it holds. */
  async function check(teams) {
    const input = asDocuments(...teams.flatMap(({ objects }) => objects), configMapOf(teams));
    const args = ['check', '-', '--cluster', '--prune', '--policy', dnsguard.policyFile, '-o', 'json'];
    const { json, stderr } = await runCli(cluster, args, { input });
    expect(json?.errors, stderr).toEqual([]);
    return json.findings.filter(({ rule }) => rule === 'name-lost');
  }

  /** Makes a write, which must be admitted, and gives the warnings of `name-lost`. */
  async function warningsOf(send) {
    const showsAll = ({ warnings }) => !warnings.join().includes('in other namespaces');
    // A review waits only briefly to learn whether its writer may read the callers, and until then hides their names.
    const rehearsal = await waitFor('the callers to be named', async () => {
      const answer = await send({ check: false, dryRun: true });
      return showsAll(answer) && answer;
    });
    const answer = await send({ check: false });
    expect(answer.message).toBe('');
    return (showsAll(answer) ? answer : rehearsal).warnings.filter((warning) => warning.includes('[name-lost]'));
  }

  /** The writes that make a team's change. */
  function* writesOf({ before, after, change }, teams) {
    const { api } = cluster;
    if (change.ofCorefile) yield (options) => api.apply(configMapOf(teams), options);
    for (const object of after.objects) {
      if (before.objects.some((one) => isDeepStrictEqual(one, object))) continue;
      const scale = { spec: { replicas: object.spec.replicas } };
      yield (options) =>
        change.byScale ? api.patch(`${objectPath(object)}/scale`, scale, options) : api.apply(object, options);
    }
    const left = after.objects.map(objectPath);
    const gone = before.objects.map(objectPath).filter((path) => !left.includes(path));
    for (const path of after.deleted ? [`/api/v1/namespaces/${after.deleted}`] : gone)
      yield (options) => api.delete(path, options);
  }

  beforeAll(
    async () => {
      [, version] = /CoreDNS-([\d.]+)/.exec((await run('coredns', ['-version'])).stdout);
      cluster.onStop(() => dns?.stop());
      const first = Array.from({ length: TEAMS }, (_, id) => randomTeam(id, random));
      const [server, configMap] = dnsObjects(first);
      Object.assign(server.spec.template.spec, ON_NODE);
      const ports = [{ name: 'dns', port: 53, protocol: 'UDP' }];
      const kubeDns = service('kube-system/kube-dns', { selector: { 'k8s-app': 'kube-dns' }, ports });
      await cluster.load([{ apiVersion: 'v1', kind: 'Node', metadata: { name: ON_NODE.nodeName } }, kubeDns, server]);
      await Promise.all(
        [[configMap], ...first.map(({ objects }) => objects)].map(async (objects) => {
          for (const object of objects) await cluster.api.apply(object);
        }),
      );
      // No other rule may stop a change, and this one must not even in its strictest mode.
      const policy = { mode: 'warn', rules: { 'name-lost': 'strict' } };
      [dnsguard] = await Promise.all([installDnsguard(cluster, { policy }), settle(cluster.api)]);
      await catchUp(first);
      let resolved = await resolving(first);
      expect(first.flatMap(usesOf).filter(({ key }) => !resolved.has(key))).toEqual([]);

      for (const steps of planRounds(first)) {
        const teams = steps.map(({ after }) => after);
        const findings = await check(teams);
        const warnings = steps.map(() => []);
        for (const [index, step] of steps.entries())
          for (const write of writesOf(step, teams)) warnings[index].push(...(await warningsOf(write)));
        await catchUp(teams);
        const [before, after] = [resolved, (resolved = await resolving(teams))];
        steps.forEach(({ after: team, change }, index) => {
          const names = (isMeant) => [...new Set(usesOf(team).flatMap(({ key, name }) => (isMeant(key) ? name : [])))];
          const own = findings.filter(({ kind, namespace }) =>
            kind === 'ConfigMap' ? change.ofCorefile : namespace.endsWith(`-${team.id}`),
          );
          trials.push({
            change: change.name,
            lost: names((key) => before.has(key) && !after.has(key)),
            kept: names((key) => after.has(key)),
            webhook: warnings[index],
            check: own.map(({ message }) => message),
            errors: own.filter(({ severity }) => severity === 'error').map(({ message }) => message),
          });
        });
      }
      const losing = trials.filter(({ lost }) => lost.length > 0);
      const [names, errors] = [losing.flatMap(({ lost }) => lost), trials.filter((trial) => trial.errors.length > 0)];
      console.info(
        `Seed ${SEED}: ${losing.length} of ${trials.length} changes lost ${names.length} names; ${errors.length} were errors.`,
      );
    },
    180_000 + TEAMS * 20_000,
  );

  /** The trials in which `find` finds a fault, with all that it takes to understand them. */
  const faults = (said, find) =>
    trials.flatMap((trial) => {
      const fault = find(trial, namesIn(trial[said]));
      return fault.length > 0 ? { change: trial.change, fault, lost: trial.lost.join(' '), said: trial[said] } : [];
    });
  const unreported = ({ lost }, { shown, more }) => {
    const others = lost.filter((name) => !shown.includes(name));
    return others.length > more ? others : [];
  };
  const misreported = ({ lost }, { shown, more }) => [
    ...shown.filter((name) => !lost.includes(name)),
    ...(new Set(shown).size + more > lost.length ? ['more names than were lost'] : []),
  ];

  test('some changes lose names, and some lose none', () => {
    const share = trials.filter(({ lost }) => lost.length > 0).length / trials.length;
    expect(share).toSatisfy((value) => value > 0.2 && value < 0.9);
    expect(trials.filter(({ errors }) => errors.length > 0).length / trials.length).toBeGreaterThan(0.2);
  });

  test('the webhook warns of every name that stops resolving', () => {
    expect(faults('webhook', unreported)).toEqual([]);
  });

  test('`check` reports every name that stops resolving', () => {
    expect(faults('check', unreported)).toEqual([]);
  });

  test('an error is only about names that stop resolving', () => {
    expect(faults('errors', misreported)).toEqual([]);
  });

  test.each(['webhook', 'check'])('no warning of %s is about a name that goes on resolving', (said) => {
    expect(faults(said, ({ kept }, { shown }) => shown.filter((name) => kept.includes(name)))).toEqual([]);
  });
});

/** A message shows its first few names, and counts the rest. */
function namesIn(messages) {
  const lists = messages.map((message) => /\[name-lost\] \S+ (.+?)(?: and (\d+) more)? would /.exec(message));
  return {
    shown: lists.flatMap(([, names]) => names.split(', ')),
    more: lists.reduce((sum, [, , more = 0]) => sum + Number(more), 0),
  };
}
