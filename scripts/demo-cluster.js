// The takeover on a real API server and CoreDNS: first without dnsguard, then with it.
import { join } from 'node:path';
import {
  CLUSTER_TOOLS,
  findTool,
  installDnsguard,
  projectRoot,
  readObjects,
  startCluster,
  waitFor,
} from '../test/e2e/support/index.js';

const ADDRESS = '10.244.1.10';
const TAKEOVER = 'examples/takeover.yaml';

const missing = CLUSTER_TOOLS.filter((tool) => !findTool(tool));
if (missing.length > 0) {
  console.error(`This demo needs ${missing.join(', ')}. Run \`make tools\`, or put them on PATH.`);
  process.exit(2);
}

console.log('Starting etcd, kube-apiserver, kube-controller-manager and CoreDNS on loopback...');
const cluster = await startCluster();

async function lookUp(count) {
  await waitFor('CoreDNS to catch up', async () => (await cluster.dns.ptr(ADDRESS)).length === count);
  console.log(`${ADDRESS} resolves back to: ${(await cluster.dns.ptr(ADDRESS)).join(', ')}`);
}

async function kubectl(...args) {
  const { stdout, stderr } = await cluster.user.kubectl(args, { check: false, cwd: projectRoot });
  console.log(`$ kubectl ${args.join(' ')}\n${(stdout + stderr.replace(/^Warning: v1 Endpoints.*\n/gm, '')).trim()}`);
}

try {
  await cluster.load(readObjects(join(projectRoot, 'examples/cluster.yaml')).slice(0, -1));
  await lookUp(1);

  console.log('\nWithout dnsguard:');
  await kubectl('apply', '-f', TAKEOVER);
  await lookUp(2);
  await kubectl('delete', '-f', TAKEOVER);

  console.log('\nWith the chart installed:');
  await installDnsguard(cluster);
  await kubectl('apply', '-f', TAKEOVER);
  await lookUp(1);
} finally {
  await cluster.stop();
}
