import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { projectRoot } from '../../../scripts/tools/find.js';
import { serviceObject } from './objects.js';
import { freePort } from './ports.js';
import { run, startProcess } from './processes.js';

export const NAMESPACE = 'dnsguard-system';
export const chartFolder = join(projectRoot, 'manifests/chart');
export const cliFile = join(projectRoot, 'bundle/cli/main.js');
const dockerfile = readFileSync(join(projectRoot, 'Dockerfile'), 'utf8');
/** The flags that the image gives to Node. */
export const IMAGE_NODE_ARGS = JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfile)[1]).slice(1, -1);
export const IMAGE_MALLOC = { MALLOC_ARENA_MAX: /^ENV MALLOC_ARENA_MAX=(.*)/m.exec(dockerfile)[1] };
/** The image's flags, with the bugs of faulty-rules.js, and a heap that is soon full. */
export const WITH_FAULTY_RULES = [
  ...IMAGE_NODE_ARGS,
  '--max-old-space-size=400',
  '--import',
  join(projectRoot, 'test/e2e/support/faulty-rules.js'),
];

/** Chart values for tests of dear or many writes, which the server refuses as a flood once they near the timeout. */
export const LONGEST_TIMEOUTS = { timeoutSeconds: 30, failOpenTimeoutSeconds: 90 };

/** Runs a dnsguard command against the cluster as `identity`. The result has `json` if it printed that. */
export async function runCli({ kubeconfig }, args, options) {
  const result = await run(process.execPath, [cliFile, ...args], {
    check: false,
    env: { KUBECONFIG: kubeconfig },
    ...options,
  });
  return { ...result, json: result.stdout.startsWith('{') ? JSON.parse(result.stdout) : undefined };
}

/** `helm template` of the shipped chart, with values as YAML. */
export const renderChart = (input) =>
  run('helm', ['template', 'dnsguard', chartFolder, '-n', NAMESPACE, '-f', '-'], { input });

/** `helm upgrade --install` of the shipped chart. */
export function helmInstall(cluster, values = {}, options) {
  const args = ['upgrade', '--install', 'dnsguard', chartFolder, '-n', NAMESPACE, '--create-namespace', '-f', '-'];
  // On a busy machine a call can outlast the default, and a test would then see its write pass unjudged.
  const webhook = { failOpenTimeoutSeconds: 30, ...values.webhook };
  return cluster.helm(args, { input: stringify({ ...values, webhook }, { version: '1.1' }), ...options });
}

/**
 * Installs the chart with `webhook.url`, runs the server as the chart's ServiceAccount with the chart's policy,
 * and waits until the API server calls it.
 *
 * - `policy`: policy keys, as an object or as YAML, merged over the chart's preset. `values`: other chart values.
 * - `args`: further flags for `serve`.
 * - `webhookPort`: register this port in place of the server's, such as a load balancer's. It must lead to `port`.
 *
 * The result has `server` (see `startServer`), `startServer(options)` for replicas and restarts, `serviceAccount`,
 * `policyFile`, `upgrade({policy, values})`, `waitUntilCalled(server)` and `uninstall()`.
 */
export async function installDnsguard(cluster, { args = [], port, webhookPort, ...release } = {}) {
  port ??= await freePort();
  const url = `https://127.0.0.1:${webhookPort ?? port}`;
  const policyFile = join(cluster.folder, `policy-${port}.yaml`);

  const upgrade = async ({ policy, values } = {}) => {
    await helmInstall(cluster, {
      ...values,
      ...(policy && { policy: typeof policy === 'string' ? parse(policy) : policy }),
      webhook: { url, ...values?.webhook },
    });
    const { data } = await cluster.api.get(`/api/v1/namespaces/${NAMESPACE}/configmaps/dnsguard-policy`);
    writeFileSync(policyFile, data['policy.yaml']);
  };
  await upgrade(release);

  const serviceAccount = await cluster.serviceAccount(NAMESPACE, 'dnsguard');
  const servers = [];
  const dnsguard = {
    url,
    port,
    policyFile,
    serviceAccount,
    upgrade,
    /** On a port of its own, unless given `port: dnsguard.port`. */
    async startServer(options = {}) {
      const server = await startServer(cluster, {
        kubeconfig: serviceAccount.kubeconfig,
        ...options,
        args: ['--policy', policyFile, ...args, ...(options.args ?? [])],
      });
      servers.push(server);
      return server;
    },
    waitUntilCalled: (server = dnsguard.server) => waitUntilCalled(cluster, server),
    async uninstall() {
      await cluster.helm(['uninstall', 'dnsguard', '-n', NAMESPACE]);
      await Promise.all(servers.map((server) => server.stop()));
    },
  };
  dnsguard.server = await dnsguard.startServer({ port });
  await dnsguard.waitUntilCalled();
  return dnsguard;
}

/**
 * Runs `dnsguard serve` and waits until it is ready (unless `ready` is false). It stops with the cluster.
 * The result is a process (`pid`, `stop`, `signal`, `exited`, `output`) with `port`, `opsPort`, `url`, `opsUrl`,
 * `logs()`, `isReady()`, `metrics()` and `metric(name, labels)`, which sums the series that have those labels.
 * Poll for a log line, which is buffered, and for the worker's gauges, which come with its heartbeat.
 */
export async function startServer(
  cluster,
  {
    kubeconfig,
    port,
    args = [],
    nodeArgs = IMAGE_NODE_ARGS,
    ready = true,
    node = process.execPath,
    // DNSGUARD_MAIN holds another build's server to the same tests.
    main = process.env.DNSGUARD_MAIN ?? cliFile,
    ...processOptions
  },
) {
  port ??= await freePort();
  const opsPort = await freePort();
  const opsUrl = `http://127.0.0.1:${opsPort}`;
  const flags = ['--namespace', NAMESPACE, '--host', '127.0.0.1', '--port', `${port}`, '--ops-port', `${opsPort}`];
  if (kubeconfig) flags.push('--kubeconfig', kubeconfig);
  const child = startProcess(node, [...nodeArgs, main, 'serve', ...flags, ...args], processOptions);
  cluster.onStop(() => child.stop());

  const metrics = async () => (await fetch(`${opsUrl}/metrics`)).text();
  const server = {
    ...child,
    port,
    opsPort,
    url: `https://127.0.0.1:${port}`,
    opsUrl,
    logs: () => (child.output().match(/^\{.*\}\n/gm) ?? []).map((line) => JSON.parse(line)),
    isReady: async () => (await fetch(`${opsUrl}/readyz`)).ok,
    metrics,
    metric: async (name, labels) => sumSeries(await metrics(), name, labels),
  };
  if (ready) await child.waitFor('dnsguard was ready', server.isReady);
  return server;
}

// A Service is sent to both configurations. Their fail-open webhooks hide a failed call, so ask the server.
async function waitUntilCalled(cluster, server) {
  const counts = () =>
    Promise.all(['validate', 'mutate'].map((webhook) => server.metric('dnsguard_reviews_total', { webhook })));
  const before = await counts();
  await server.waitFor('the API server called dnsguard', async () => {
    await cluster.api.create(serviceObject('default', 'dnsguard-probe'), { dryRun: true });
    return (await counts()).every((count, index) => count > before[index]);
  });
}

function sumSeries(exposition, name, labels = {}) {
  const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
  return exposition
    .split('\n')
    .filter((line) => line.split(/[{ ]/)[0] === name && wanted.every((pair) => line.includes(pair)))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}
