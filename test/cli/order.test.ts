// `check` gives errors in the order of apply, and warnings about the state after the last object.
import { expect, test } from 'vitest';
import { CLUSTER, dnsguard, fileWith } from '../support/cli.js';
import { loadBalancer, networkPolicy } from '../support/objects.js';

async function check(input, ...args) {
  const { json } = await dnsguard(['check', '-', '--state', CLUSTER, '-o', 'json', ...args], { input });
  return json.findings.map(({ action, rule, namespace, name }) => `${action} ${rule} ${namespace}/${name}`);
}

const ports = ['UDP', 'TCP'].map((protocol) => ({ port: 53, protocol }));
const denyAll = networkPolicy('tenant/deny', { policyTypes: ['Egress'] });
const allowDns = networkPolicy('tenant/dns', { policyTypes: ['Egress'], egress: [{ ports }] });

test('default-deny followed by allow-DNS is clean, unless the webhook would deny the first', async () => {
  expect(await check([denyAll])).toEqual(['warn dns-egress-blocked tenant/deny']);
  expect(await check([denyAll, allowDns])).toEqual([]);
  const strict = fileWith('{version: 1, ruleset: latest, mode: strict}');
  expect(await check([denyAll, allowDns], '--policy', strict)).toEqual(['deny dns-egress-blocked tenant/deny']);
});

test('an error stands though a later object would have prevented it', async () => {
  const metricsOnly = networkPolicy('kube-system/metrics', { ingress: [{ ports: [{ port: 9153 }] }] });
  const open = networkPolicy('kube-system/open', { ingress: [{ ports }] });
  expect(await check([metricsOnly, open])).toEqual(['deny dns-unreachable kube-system/metrics']);
  expect(await check([open, metricsOnly])).toEqual([]);
});

test('a conflict within the input is reported once, on the later object', async () => {
  const publisher = (path) => loadBalancer(path, { hostname: 'a.example.com' });
  expect(await check([publisher('tenant/x'), publisher('shop/x')])).toEqual(['warn record-takeover shop/x']);
});
