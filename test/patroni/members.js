import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findPatroni } from '../../scripts/tools/patroni.js';
import { freePort, startProcess } from '../e2e/support/index.js';

export const SCOPE = 'db';
const labels = { application: 'patroni' };

// PostgreSQL refuses to run as root. In a user namespace it has another uid, and can still read root's files.
const NOT_AS_ROOT = ['--map-user=65534', '--map-group=65534'];
// PostgreSQL outlives Patroni, unless it is in a PID namespace that ends with it.
const ENDS_AS_ONE = ['--pid', '--mount-proc', '--kill-child'];

/**
 * Runs a real Patroni and its PostgreSQL on loopback, with the cluster's Endpoints as their store.
 * `ip` is the address of its Pod, which Patroni publishes and nothing dials.
 */
export async function startMember(cluster, { namespace, name, ip }) {
  const { command, env, binDir } = findPatroni();
  const folder = join(cluster.folder, `${namespace}-${name}`);
  const [restapi, postgres] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const configuration = {
    scope: SCOPE,
    name,
    restapi: { listen: restapi, connect_address: restapi },
    kubernetes: { namespace, labels, context: 'e2e', use_endpoints: true, pod_ip: ip, ports: [{ port: 5432 }] },
    // Patroni's default timeouts, under which it gives up on a write after about 5 s.
    bootstrap: { dcs: { ttl: 30, loop_wait: 10, retry_timeout: 10 }, initdb: ['no-sync', { locale: 'C' }] },
    postgresql: {
      listen: postgres,
      connect_address: postgres,
      bin_dir: binDir,
      data_dir: join(folder, 'data'),
      pgpass: join(folder, 'pgpass'),
      pg_hba: ['host all all 127.0.0.1/32 trust', 'host replication all 127.0.0.1/32 trust'],
      authentication: { superuser: { username: 'postgres' }, replication: { username: 'standby', password: 'test' } },
      parameters: { unix_socket_directories: folder, fsync: 'off' },
      basebackup: { checkpoint: 'fast' },
    },
    watchdog: { mode: 'off' },
  };
  mkdirSync(folder);
  writeFileSync(join(folder, 'patroni.yaml'), JSON.stringify(configuration));
  await cluster.runPod({ namespace, name, ip, labels: { ...labels, 'cluster-name': SCOPE } });

  const patroni = startProcess('unshare', [...NOT_AS_ROOT, ...ENDS_AS_ONE, ...command, 'patroni.yaml'], {
    cwd: folder,
    env: { ...env, KUBECONFIG: cluster.user.kubeconfig },
  });
  cluster.onStop(() => patroni.stop());
  return {
    waitFor: patroni.waitFor,
    /** Whether Patroni says that this member is the `primary`, or a healthy `replica`. */
    is: async (role) => (await fetch(`http://${restapi}/${role}`)).ok,
    /** Stops Patroni as the kubelet would. unshare passes on no signal, so it goes to unshare's child. */
    terminate: () => process.kill(parseInt(readFileSync(`/proc/${patroni.pid}/task/${patroni.pid}/children`, 'utf8'))),
  };
}
