import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { reverseLookup } from '../../src/model/addresses/reverse-lookup.js';
import { cases, world } from '../support/engine.js';
import { slice } from '../support/objects.js';

const observed = readFileSync(new URL('../fixtures/cases/observed.tsv', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .slice(1)
  .map((line) => line.split('\t'));

function answerOf({ context }, address, server) {
  const { returns, records } = reverseLookup(address, context).find((answer) => answer.server === server);
  if (returns === 'nothing') return '(no reply)';
  return (
    (returns === 'one' ? 'one of ' : '') +
    (records.map(({ name }) => name.replace('.svc.cluster.local', '')).join(' ') || '-')
  );
}

test.each(observed)('predicts what CoreDNS 1.8.4 answered for %s', (name, address, before, after) => {
  const cluster = world();
  expect(answerOf(cluster, address, 'CoreDNS 1.6.8 to 1.9.3')).toBe(before);
  cluster.put(...cases.find((one) => one.name === `${name}.yaml`).objects);
  // Of two Services on one address CoreDNS returns either, and the table has one sample.
  const contested = name === 'deny/external-ip-on-dns-service';
  expect(answerOf(cluster, address, 'CoreDNS 1.6.8 to 1.9.3')).toBe(contested ? `one of ${after} x.tenant` : after);
});

test.each([
  ['CoreDNS', '10-244-1-10.y.tenant db-0.db.shop named.alias.tenant'],
  ['CoreDNS 1.11.4 and 1.12.0', 'db-0.db.shop named.alias.tenant'],
  ['CoreDNS before 1.6.8', 'one of 10-244-1-10.y.tenant db-0.db.shop named.alias.tenant'],
  ['kube-dns', 'db-0.db.shop'],
])('%s answers in its own way', (server, expected) => {
  const cluster = world().put(slice('tenant/alias', ['10.244.1.10=named']), slice('tenant/y', ['10.244.1.10']));
  expect(answerOf(cluster, '10.244.1.10', server)).toBe(expected);
});

test("today's CoreDNS ignores externalIPs", () => {
  const cluster = world().put(...cases.find(({ name }) => name === 'deny/external-ip-on-foreign-pod.yaml').objects);
  expect(answerOf(cluster, '10.244.1.10', 'CoreDNS')).toBe('db-0.db.shop');
});

test('a dashed label that would end in a dash gets a 0, since CoreDNS 1.12.3', () => {
  const answers = reverseLookup('2001:db8::', world([slice('a/x', ['2001:db8::'])]).context);
  expect(Object.fromEntries(answers.map(({ server, records }) => [server, records[0]?.name]))).toMatchObject({
    CoreDNS: '2001-db8--0.x.a.svc.cluster.local',
    'CoreDNS 1.9.4 to 1.12.2': '2001-db8--.x.a.svc.cluster.local',
    'CoreDNS 1.6.8 to 1.9.3': '2001-db8--.x.a.svc.cluster.local',
  });
});
