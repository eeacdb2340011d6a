// Reads a list of Corefiles as JSON, runs CoreDNS with each, and prints what happened. It must be started in network
// and mount namespaces of its own, with no way out: it stands in for a DNS pod, and its Corefiles have `forward`.
import { Resolver } from 'node:dns/promises';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { startCluster } from '../support/cluster.js';
import { run, startProcess } from '../support/processes.js';
import { waitFor } from '../support/wait.js';
import { CLIENT, ENV, RESOLVER, UPSTREAMS, WEB, WEB_ENDPOINTS } from './pod.js';

const SECRETS = '/var/run/secrets/kubernetes.io/serviceaccount';
// The loop plugin asks again after a second.
const LOOP_PATIENCE = 2500;

if (Object.keys(networkInterfaces()).length > 0) throw new Error('this needs an empty network namespace');
const corefiles = await json(process.stdin);
const ip = (...args) => run('ip', args, { env: { PATH: process.env.PATH } });
await ip('link', 'set', 'lo', 'up');
for (const address of [RESOLVER, CLIENT, ...UPSTREAMS]) await ip('address', 'add', address, 'dev', 'lo');

const cluster = await startCluster({ controllers: false, dns: false });
const write = (name, text) => {
  writeFileSync(join(cluster.folder, name), text);
  return join(cluster.folder, name);
};
await cluster.createNamespace(WEB.metadata.namespace);
await cluster.api.create(WEB);
await cluster.api.create(WEB_ENDPOINTS);
await run('mount', ['--bind', write('resolv.conf', `nameserver ${UPSTREAMS[0]}\n`), '/etc/resolv.conf']);
await run('mount', ['-t', 'tmpfs', 'tmpfs', '/var/run']);
mkdirSync(SECRETS, { recursive: true });
writeFileSync(join(SECRETS, 'token'), cluster.token);
copyFileSync(cluster.apiServer.caFile, join(SECRETS, 'ca.crt'));
const env = { ...ENV, KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: cluster.apiServer.port };
const cwd = join(cluster.folder, 'pod');
mkdirSync(cwd);

const upstreamCorefile = `. {\nbind ${UPSTREAMS.join(' ')}\ntemplate ANY ANY {\nrcode NXDOMAIN\n}\n}\n`;
const upstream = startProcess('coredns', ['-conf', write('upstream', upstreamCorefile)]);
await upstream.waitFor('the upstream started', () => upstream.output().includes('CoreDNS-'));

const results = [];
for (const corefile of corefiles) results.push(await tryCorefile(corefile));
await upstream.stop();
await cluster.stop();
console.log(JSON.stringify(results));

async function tryCorefile(corefile) {
  const program = process.env.COREDNS || 'coredns';
  const coredns = startProcess(program, ['-conf', write('pod/Corefile', corefile)], { cwd, env });
  let hasExited = false;
  coredns.exited.then(() => (hasExited = true));
  const within = (timeout, condition) => waitFor('CoreDNS', condition, { timeout, interval: 5 }).catch(() => false);

  // On a few unbalanced blocks it spins for ever.
  const started = await within(20_000, () => hasExited || /^CoreDNS-/m.test(coredns.output()));
  if (corefile.includes('loop') && /10\.96\.0\.10|127\.0\.0\.1/.test(corefile))
    await within(LOOP_PATIENCE, () => hasExited);
  const answers = started && !hasExited && (await lookUpWeb());
  const outcome = !started || hasExited ? 'exits' : answers.includes(WEB.spec.clusterIP) ? 'works' : 'loses service';
  await coredns.stop();
  return { outcome, output: coredns.output().slice(-300) };
}

function lookUpWeb() {
  const resolver = new Resolver({ timeout: 2000, tries: 1 });
  resolver.setServers([RESOLVER]);
  resolver.setLocalAddress(CLIENT);
  return resolver.resolve4('web.shop.svc.cluster.local').catch(() => []);
}
