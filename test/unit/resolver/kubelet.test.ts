import { describe, expect, test } from 'vitest';
import { etcHostsOf, resolvConfOf } from '../../../src/model/resolver/kubelet.js';
import { queriesFor } from '../../../src/model/resolver/search-list.js';
import { podDnsOf } from '../../../src/resources/pod-dns.js';

const kubelet = {
  clusterDomain: 'cluster.local',
  clusterDns: ['10.96.0.10'],
  node: { nameservers: ['192.0.2.53'], searches: ['corp.example'], options: ['edns0'] },
};
const CLUSTER_SEARCHES = ['shop.svc.cluster.local', 'svc.cluster.local', 'cluster.local'];

const pod = (spec = {}) => ({
  namespace: 'shop',
  hostname: 'db-0',
  addresses: ['10.244.1.10'],
  hostNetwork: false,
  ...spec,
  dns: podDnsOf(spec),
});

describe('resolv.conf', () => {
  test.each([
    [undefined, false, '10.96.0.10'],
    [undefined, true, '192.0.2.53'],
    ['ClusterFirstWithHostNet', false, '10.96.0.10'],
    ['ClusterFirstWithHostNet', true, '10.96.0.10'],
    ['Default', false, '192.0.2.53'],
    ['None', true, undefined],
  ])('dnsPolicy %s with hostNetwork %s asks %s', (dnsPolicy, hostNetwork, nameserver) => {
    expect(resolvConfOf(pod({ dnsPolicy, hostNetwork }), kubelet).nameservers[0]).toBe(nameserver);
  });

  test('dnsConfig adds nameservers and domains once, and replaces options by name', () => {
    const dnsConfig = {
      nameservers: ['10.96.0.10', '192.0.2.1'],
      searches: ['cluster.local', '_x.example'],
      options: [{ name: 'ndots', value: '2' }, { name: 'rotate' }],
    };
    expect(resolvConfOf(pod({ dnsConfig }), kubelet)).toMatchObject({
      nameservers: ['10.96.0.10', '192.0.2.1'],
      searches: [...CLUSTER_SEARCHES, 'corp.example', '_x.example'],
      options: ['ndots:2', 'rotate'],
    });
  });

  test('what passes a limit is dropped from the end', () => {
    const dropped = (dnsConfig) => resolvConfOf(pod({ dnsConfig }), kubelet).dropped;
    const domains = (count, length) => Array.from({ length: count }, (_, i) => `${i}.`.padEnd(length, 'x'));
    expect(dropped({ nameservers: ['192.0.2.1', '192.0.2.2', '192.0.2.3'] }).nameservers).toEqual(['192.0.2.3']);
    expect(dropped({ searches: domains(29, 5) }).searches).toEqual(['28.xx']);
    expect(dropped({ searches: domains(8, 250) }).searches).toHaveLength(1);
  });
});

describe('/etc/hosts', () => {
  const own = (spec) => etcHostsOf(pod(spec), 'cluster.local').slice(2);

  test("has the pod's names, then its aliases", () => {
    expect(own({ subdomain: 'db', hostAliases: [{ ip: '010.0.0.1', hostnames: ['legacy'] }] })).toEqual([
      { address: '10.244.1.10', names: ['db-0.db.shop.svc.cluster.local', 'db-0'] },
      { address: '10.0.0.1', names: ['legacy'] },
    ]);
  });

  test('hostnameOverride takes the place of both names', () => {
    expect(own({ subdomain: 'db', hostnameOverride: 'db.corp' })).toEqual([
      { address: '10.244.1.10', names: ['db.corp'] },
    ]);
  });

  test("a pod on the host's network has no line of its own", () => expect(own({ hostNetwork: true })).toEqual([]));

  test('a long name is cut to 63 characters, and never ends in a hyphen', () => {
    expect(own({ hostname: `${'a'.repeat(62)}-b` })[0].names).toEqual(['a'.repeat(62)]);
  });
});

describe('the search list', () => {
  const conf = (ndots, searches = ['a', 'b']) => ({ nameservers: [], searches, options: [`ndots:${ndots}`] });

  test.each([
    ['x.y', conf(2), ['x.y.a', 'x.y.b', 'x.y'], ['x.y.a', 'x.y.b', 'x.y']],
    ['x.y', conf(1), ['x.y', 'x.y.a', 'x.y.b'], ['x.y']],
    ['X.y.', conf(5), ['x.y'], ['x.y']],
    ['x', conf(5, ['.', 'a.']), ['x', 'x.a'], ['x', 'x.a']],
    ['x', conf(5, ['a'.repeat(248)]), [`x.${'a'.repeat(248)}`, 'x'], ['x']],
  ])('%s with %j', (name, resolvConf, glibc, musl) => {
    expect(queriesFor(name, resolvConf, 'glibc')).toEqual(glibc);
    expect(queriesFor(name, resolvConf, 'musl')).toEqual(musl);
  });
});
