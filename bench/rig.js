// Starts the servers under test on one core. The load, and the stand-in for the API server, run on the other.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { issue } from '../dist/webhook/certificates/issue.js';
import {
  apiClient,
  freePort,
  IMAGE_MALLOC,
  IMAGE_NODE_ARGS,
  projectRoot,
  reviewOf,
  run,
  startProcess,
  startServer,
  temporaryFolder,
} from '../test/e2e/support/index.js';
import { sliceObject } from '../test/e2e/support/objects.js';
import { createSender } from './sender.js';

export const program = (name) => join(projectRoot, 'bench/programs', name);
export const pin = (pid, cores) => run('taskset', ['--all-tasks', '--pid', '--cpu-list', cores, `${pid}`]);
export const SERVER_CORE = '1';
export const LOAD_CORE = '0';

export async function createRig() {
  const folder = temporaryFolder();
  const write = (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const issued = await issue(['127.0.0.1']);
  const [ca, cert, key] = ['ca', 'cert', 'key'].map((name) => write(name, issued[name]));
  const cleanUps = [];
  const onStop = (cleanUp) => cleanUps.unshift(cleanUp);

  async function start(core, command, argsFor, isReady = (child) => child.output().includes('listening')) {
    const port = await freePort();
    const child = startProcess('taskset', ['--cpu-list', core, command, ...argsFor(port).map(String)]);
    onStop(() => child.stop());
    const server = { ...child, url: `https://127.0.0.1:${port}` };
    await child.waitFor(`${command} was ready`, () => isReady(server));
    return server;
  }

  const client = (url) => apiClient({ url, ca: issued.ca, token: 'none' });
  return {
    files: { ca, cert, key },
    write,
    start,
    client,
    stop: () => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())),
    doNothing: (core = SERVER_CORE) =>
      start(core, process.execPath, (port) => [program('do-nothing.js'), port, cert, key]),

    /** `pods` is the size of the synthetic cluster, or a file of objects. */
    async standIn(pods) {
      const server = await start(LOAD_CORE, process.execPath, (port) => [
        program('stand-in.js'),
        port,
        pods,
        cert,
        key,
      ]);
      const config = {
        'current-context': 'bench',
        clusters: [{ name: 'bench', cluster: { server: server.url, 'certificate-authority': ca } }],
        contexts: [{ name: 'bench', context: { cluster: 'bench' } }],
      };
      const api = client(server.url);
      onStop(api.close);
      const control = async (path) => (await api.request('POST', path)).body;
      return { ...server, control, kubeconfig: write(`kubeconfig-${server.pid}`, JSON.stringify(config)) };
    },

    dnsguard: ({ kubeconfig }, main, cores = SERVER_CORE) =>
      startServer(
        { onStop },
        {
          kubeconfig,
          main,
          args: ['--tls-cert', cert, '--tls-key', key],
          env: IMAGE_MALLOC,
          node: 'taskset',
          nodeArgs: ['--cpu-list', cores, process.execPath, ...IMAGE_NODE_ARGS],
        },
      ),

    sender: (url, review) => createSender(url, review, issued.ca, onStop),
  };
}

export const claimOn = (addresses, namespace = 'team-0') =>
  sliceObject(
    namespace,
    'bench',
    addresses.map((ip, index) => ({ ip, hostname: `host-${index}` })),
  );

export const reviewWith = (object, allowed, request) => ({
  body: Buffer.from(JSON.stringify(reviewOf(object, request))),
  allowed,
});
export const reviewFor = (addresses, allowed) => reviewWith(claimOn(addresses), allowed);
