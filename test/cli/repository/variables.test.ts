import { expect, test } from 'vitest';
import { substitute } from '../../../src/repository/variables.js';
import { dnsEndpoint, endpoints, networkPolicy, service } from '../../support/objects.js';
import { checkFolder, takeover, WITH_STATE, yaml } from './support.js';

const check = (objects, ...args) =>
  checkFolder({ 'a.yaml': typeof objects === 'string' ? objects : yaml(...objects) }, [
    'a.yaml',
    ...WITH_STATE,
    ...args,
  ]);

test('a variable is unknown, not invalid, until --var gives it', async () => {
  const tunnel = [dnsEndpoint('shop/tunnel', ['a.example.com', 'CNAME', ['${ID}.cfargotunnel.com']])];
  expect(await check(tunnel)).toMatchObject({
    code: 0,
    verdicts: [],
    json: {
      unknown: [{ name: 'tunnel', field: 'spec.endpoints[0].targets[0]', reason: '${ID} has no value', line: 11 }],
      summary: { complete: false },
    },
  });
  expect(await check(tunnel, '--fail-on', 'incomplete')).toMatchObject({ code: 2 });
  expect(await check(tunnel, '--var', 'ID=abc')).toMatchObject({ code: 0, json: { summary: { complete: true } } });
  expect((await check(tunnel, '--var', 'ID=a..b')).verdicts).toEqual(['deny record-invalid shop/tunnel']);
});

test('an unknown address makes the run incomplete, and the known ones are still judged', async () => {
  const nas = [endpoints('tenant/nas', ['${NAS_IP}=nas'])];
  expect(await check(nas)).toMatchObject({ code: 0, json: { summary: { complete: false } } });
  expect((await check(nas, '--var', 'NAS_IP=10.244.1.10')).verdicts).toEqual(['deny ptr-takeover tenant/nas']);
  expect((await check([endpoints('tenant/x', ['${NAS_IP}', '10.244.1.10=evil'])])).verdicts).toEqual([
    'deny ptr-takeover tenant/x',
  ]);
});

test('no conclusion rests on an unknown namespace, or on a policy that may allow DNS', async () => {
  const denyAll = networkPolicy('shop/deny', { policyTypes: ['Egress'] });
  const allow = networkPolicy('shop/dns', {
    policyTypes: ['Egress'],
    egress: [{ to: [{ ipBlock: { cidr: '${DNS}' } }] }],
  });
  expect((await check([takeover('${NAMESPACE}/x'), denyAll, allow])).verdicts).toEqual([]);
  expect((await check([denyAll, allow], '--var', 'DNS=192.0.2.0/24')).verdicts).toContain(
    'warn dns-egress-blocked shop/deny',
  );
});

test('a policy on the DNS pods is not denied beside one whose port is unknown', async () => {
  const open = (name, port) =>
    networkPolicy(`kube-system/${name}`, { ingress: [{ ports: [{ port, protocol: 'UDP' }] }] });
  const policies = [open('dns', '${PORT}'), open('metrics', 9153)];
  expect((await check(policies)).verdicts).toEqual([]);
  expect((await check(policies.slice(1))).verdicts).toContain('deny dns-unreachable kube-system/metrics');
});

test('a variable may stand for a number or a list', async () => {
  const text = `apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  externalIPs: \${IPS}\n  ports: [{port: \${PORT}}]\n`;
  expect(await check(text)).toMatchObject({ code: 0, json: { errors: [], summary: { complete: false } } });
  expect(await check(text, '--var', 'PORT=80', '--var', 'IPS=[]')).toMatchObject({
    json: { summary: { complete: true } },
  });
});

test('a variable that no rule reads changes nothing', async () => {
  const script = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { run: 'cd ${HOME}' } };
  const noted = service('shop/noted', {}, { annotations: { note: '${NOTE}' } });
  expect((await check([script, noted])).json).toMatchObject({ unknown: [], summary: { complete: true } });
});

test('in a folder, a quoted template action is unknown too', async () => {
  const files = { 'a.yaml': yaml(dnsEndpoint('shop/a', ['{{ host }}.example.com', 'A', ['203.0.113.1']])) };
  expect(await checkFolder(files)).toMatchObject({ code: 0, json: { unknown: [{ name: 'a' }] } });
  expect((await checkFolder(files, ['a.yaml'])).verdicts).toEqual(['deny record-invalid shop/a']);
});

test.each([
  ['${A}.${A}', 'a.a'],
  ['${A:=d} ${A:-d} ${A=d}', 'a a a'],
  ['${EMPTY:=d} ${EMPTY-d}.', 'd .'],
  ['${B} ${B:=d}', '${B} ${B:=d}'],
  ['$${A} $A ${A/a/b}', '$${A} $A ${A/a/b}'],
])('%s becomes %s', (text, expected) => {
  expect(substitute({ text }, new Map(Object.entries({ A: 'a', EMPTY: '' }))).text).toBe(expected);
});

test.each(['A', '1=a', 'A=a\nb'])('--var %j is refused', async (value) => {
  expect(await check([], '--var', value)).toMatchObject({ code: 2, stderr: expect.stringContaining('NAME=VALUE') });
});
