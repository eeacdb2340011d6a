import { networkInterfaces } from 'node:os';
import { run } from '../../e2e/support/processes.js';

export const TAP = 'guest0';
export const HOST_ADDRESS = '192.168.77.1';
export const NODE_ADDRESS = '192.168.77.2';
export const SERVICE_RANGE = '10.96.0.0/16';
const POD_RANGE = '10.244.0.0/24';

/** Joins this network namespace to the guest. It has no other interface, so nothing can leave. */
export async function createNetwork() {
  if (Object.keys(networkInterfaces()).length > 0) {
    throw new Error('the node tests need an empty network namespace: start them with `make test-node`');
  }
  const commands = [
    'link set lo up',
    `tuntap add ${TAP} mode tap`,
    `address add ${HOST_ADDRESS}/24 dev ${TAP}`,
    `link set ${TAP} up`,
    ...[POD_RANGE, SERVICE_RANGE].map((range) => `route add ${range} via ${NODE_ADDRESS}`),
  ];
  await run('ip', ['-batch', '-'], { input: commands.join('\n') });
}
