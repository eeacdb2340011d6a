import { installDnsguard, startCluster } from '../test/e2e/support/index.js';
import { encode } from '../test/e2e/support/installation.js';
import { everyObject } from './world.js';

const MAX_TRANSACTION = 128;

/** Runs `work` on a real API server with dnsguard installed. The synthetic cluster is written straight to its etcd. */
export async function withRealCluster(pods, work) {
  // The tests let Go's heap grow fivefold, which with 150,000 pods is more than the machine has.
  process.env.GOMEMLIMIT ??= '12GiB';
  const cluster = await startCluster({ controllers: false, dns: false });
  try {
    await cluster.apiServer.stop();
    await fill(cluster.etcd.url, pods);
    await cluster.apiServer.start();
    await work(cluster, await installDnsguard(cluster));
  } finally {
    await cluster.stop();
  }
}

async function fill(etcdUrl, pods) {
  let success = [];
  const commit = async () => {
    const response = await fetch(`${etcdUrl}/v3/kv/txn`, { method: 'POST', body: JSON.stringify({ success }) });
    const text = await response.text();
    if (!response.ok) throw new Error(`etcd answered ${text}`);
    success = [];
  };
  const put = async (prefix, object) => {
    const key = ['/registry', prefix, object.metadata.namespace, object.metadata.name].filter(Boolean).join('/');
    success.push({ requestPut: { key: encode(key), value: encode(JSON.stringify(object)) } });
    if (success.length === MAX_TRANSACTION) await commit();
  };
  for (const { prefix, object } of everyObject(pods)) {
    await put(prefix, object);
    if (object.kind === 'Service') await put('ipaddresses', allocationOf(object));
  }
  await commit();
}

/** Without these the API server repairs every Service as it starts, and gives up before it is through. */
function allocationOf({ metadata: { namespace, name }, spec }) {
  const labels = {
    'ipaddress.kubernetes.io/managed-by': 'ipallocator.k8s.io',
    'ipaddress.kubernetes.io/ip-family': 'IPv4',
  };
  const parentRef = { group: '', resource: 'services', namespace, name };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IPAddress',
    metadata: { name: spec.clusterIP, labels },
    spec: { parentRef },
  };
}
