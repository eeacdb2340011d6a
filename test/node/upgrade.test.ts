// One story, in order: the previous release, the upgrade to this one, and the uninstall.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { storedCa } from '../e2e/support/installation.js';
import {
  api,
  installDnsguard,
  kubectl,
  replicas,
  tryTakeover,
  uninstallDnsguard,
  writesDuring,
} from './support/index.js';

const images = async () => (await replicas()).map((pod) => pod.spec.containers[0].image);

beforeAll(() => installDnsguard({ release: 'previous' }));
afterAll(uninstallDnsguard);

test('an upgrade from the previous release keeps the CA, and fails no write', async () => {
  expect(await images()).toEqual(['dnsguard:previous']);
  const ca = await storedCa({ api });

  const writes = await writesDuring(() => installDnsguard());
  expect(writes.failures).toEqual([]);
  expect(writes.count).toBeGreaterThan(1);
  expect(await images()).toEqual(['dnsguard:current']);
  expect(await storedCa({ api })).toBe(ca);
  expect(await tryTakeover()).toContain('ptr-takeover');
});

test('an uninstall leaves nothing behind, and writes go on', async () => {
  await uninstallDnsguard();
  const kinds = await kubectl(['api-resources', '--verbs=list', '--output=name']);
  const lasting = kinds.stdout.split('\n').filter((kind) => kind && !kind.startsWith('events'));
  const { stdout } = await kubectl(['get', lasting.join(','), '--all-namespaces', '--output=name']);
  expect(stdout.split('\n').filter((name) => name.includes('dnsguard'))).toEqual([]);
  expect(await tryTakeover()).toBe('allowed');
});
