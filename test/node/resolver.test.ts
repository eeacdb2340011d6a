// Holds the model of a pod's resolv.conf, /etc/hosts and host name against what the real kubelet writes.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { etcHostsOf, resolvConfOf } from '../../src/model/resolver/kubelet.js';
import { clientOfPod } from '../../src/model/workloads.js';
import { pods } from '../../src/resources/core/pod.js';
import { outcomes, world } from '../support/engine.js';
import { statefulSet } from '../support/workloads.js';
import { api, createNamespace, eventsOf, exec, podObject, startPod, waitFor } from './support/index.js';

const NAMESPACE = 'resolver';

/** As in guest/kubelet.yaml and guest/node.sh. */
const KUBELET = {
  clusterDomain: 'cluster.local',
  clusterDns: ['10.96.0.10'],
  node: { nameservers: ['192.168.77.1'], searches: ['node.test'], options: [] },
};

// Nothing in these pods sends a query, so the nameservers are only text.
const dnsConfig = {
  nameservers: ['192.0.2.1', '192.0.2.2', '192.0.2.3'],
  searches: ['node.test', ...Array.from({ length: 29 }, (_, index) => `d${index}.test`)],
  options: [{ name: 'ndots', value: '2' }, { name: 'edns0' }],
};
const hostAliases = [{ ip: '192.0.2.9', hostnames: ['legacy', 'legacy.test'] }];

const everyPolicy = ['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None'].flatMap((dnsPolicy) =>
  [false, true].map((hostNetwork) => [
    `${dnsPolicy}-${hostNetwork ? 'host' : 'own'}-network`.toLowerCase(),
    { dnsPolicy, hostNetwork, ...(dnsPolicy === 'None' && { dnsConfig }) },
  ]),
);
const SPECS = [
  ...everyPolicy,
  ['past-the-limits', { dnsConfig, hostAliases, hostname: 'db-0', subdomain: 'db' }],
  ['past-the-limits-on-the-host', { dnsConfig, hostAliases, hostNetwork: true }],
  ['overridden', { hostname: 'db-0', subdomain: 'db', hostnameOverride: 'db.corp.test' }],
];

beforeAll(() => createNamespace(NAMESPACE));
afterAll(() => api.delete(`/api/v1/namespaces/${NAMESPACE}`));

const wordsOf = (text) =>
  text
    .split('\n')
    .filter((line) => /^[^#]/.test(line))
    .map((line) => line.trim().split(/\s+/));

test.concurrent.each(SPECS)('%s', async (name, spec) => {
  const pod = await startPod(podObject(NAMESPACE, name, spec));
  const [resolvConf, hosts] = (await exec(pod, 'cat /etc/resolv.conf; echo ===; cat /etc/hosts')).stdout
    .split('===')
    .map(wordsOf);
  await api.delete(pod);
  const client = clientOfPod(pods.read(pod));

  const valuesOf = (keyword) => resolvConf.flatMap(([first, ...values]) => (first === keyword ? values : []));
  const { nameservers, searches, options } = resolvConfOf(client, KUBELET);
  // The kubelet writes the options in any order.
  expect([valuesOf('nameserver'), valuesOf('search'), valuesOf('options').sort()]).toEqual([
    nameservers,
    searches,
    options.toSorted(),
  ]);

  // The model leaves out the names of multicast groups, and can't know the Node's own lines.
  const isModelled = ([address]) => !/^(fe00|::1$)/.test(address);
  const modelled = etcHostsOf(client, KUBELET.clusterDomain).map(({ address, names }) => [address, ...names]);
  expect(hosts.filter(isModelled)).toEqual(modelled.filter(isModelled));
});

const findingsOn = (object) =>
  outcomes(world([], { ruleset: 'latest' }).apply(object)).filter((outcome) => outcome.endsWith('pod-name-too-long'));

test.concurrent('a full host name of 64 characters starts, and one of 65 never does', async () => {
  const withLength = (length) => {
    const hostname = 'h'.repeat(length - `.s.${NAMESPACE}.svc.cluster.local`.length);
    return podObject(NAMESPACE, `fqdn-${length}`, { hostname, subdomain: 's', setHostnameAsFQDN: true });
  };
  expect([findingsOn(withLength(64)), findingsOn(withLength(65))]).toEqual([[], ['deny pod-name-too-long']]);
  await startPod(withLength(64));
  const refused = await api.create(withLength(65));
  await waitFor('the kubelet to refuse the name', async () => (await eventsOf(refused)).join().includes('is too long'));
});

test.concurrent('a StatefulSet with a long name gets no pod', async () => {
  const object = statefulSet(`${NAMESPACE}/${'s'.repeat(57)}`, { serviceName: 's', replicas: 1 });
  expect(findingsOn(object)).toEqual(['deny pod-name-too-long']);
  await api.create(object);
  await waitFor('the pod to be refused', async () =>
    /FailedCreate.*no more than 63/.test((await eventsOf(object)).join()),
  );
});
