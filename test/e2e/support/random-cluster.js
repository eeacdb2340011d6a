// Random namespaces of Services, pods and endpoints, and names to look up in them. The few names are shared between
// namespaces, Services and pods on purpose, so that the search list leads to several of them.
import fc from 'fast-check';

const PORTS = [
  { name: 'http', protocol: 'TCP', port: 80, targetPort: 8080 },
  { name: 'dns', protocol: 'UDP', port: 53, targetPort: 'named' },
];
const HOSTNAMES = ['p-0', 'p-1', 'p-2', 'p-3'];
const APPS = ['a', 'b'];
const one = (list) => fc.constantFrom(...list);
const maybe = (arbitrary, freq = 3) => fc.option(arbitrary, { nil: undefined, freq });

/** `index` keeps its namespaces and addresses apart from those of the other clusters in the same API server. */
export function randomCluster(index, queries) {
  const namespaces = [`n${index}`, `m${index}`];
  const serviceNames = ['db', 'web', 'kv', namespaces[0]];
  const address = (family, slot) => (family === 6 ? `fd00:244:${index + 1}::${slot}` : `10.244.${index + 1}.${slot}`);
  const prefix = one([
    '',
    '',
    '',
    '',
    'p-0.',
    'p-1.',
    'p-2.',
    'http.tcp.',
    'a.b.c.',
    '_http._tcp.',
    '_dns._udp.',
    '_dns._tcp.',
  ]);
  const dashed = fc.tuple(one([4, 6]), one([1, 2, 3, 11, 12])).map((at) => address(...at).replace(/[.:]/g, '-'));
  const serviceName = one([...serviceNames, ...serviceNames, 'none']);
  const suffix = one(namespaces).chain((namespace) =>
    one([
      '',
      `.${namespace}`,
      `.${namespace}`,
      `.${namespace}.svc`,
      `.${namespace}.svc.cluster.local`,
      `.${namespace}.svc.cluster.local.`,
    ]),
  );
  const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
  const name = fc.oneof(
    { weight: 12, arbitrary: joined(prefix, serviceName, suffix) },
    { weight: 2, arbitrary: joined(dashed, one(['.']), serviceName, suffix) },
    joined(dashed, one(namespaces.map((namespace) => `.${namespace}.pod`))),
    one([
      ...namespaces,
      `${namespaces[1]}.svc`,
      'svc',
      'db.none',
      'nas.example',
      'api.example',
      'old.example',
      'x.example',
    ]),
  );
  const target = fc.oneof(
    {
      weight: 4,
      arbitrary: joined(
        one(['', '', '', 'p-0.']),
        serviceName,
        one(namespaces.map((namespace) => `.${namespace}.svc.cluster.local`)),
      ),
    },
    one([`db.${namespaces[0]}`, 'nas.example', '192.0.2.9']),
  );
  const entries = fc.array(fc.record({ hostname: maybe(one(HOSTNAMES)), ready: fc.boolean() }), {
    minLength: 1,
    maxLength: 3,
  });
  const service = fc.record({
    type: one(['selects', 'selects', 'selects', 'Endpoints', 'EndpointSlice', 'ExternalName']),
    headless: fc.boolean(),
    dualStack: fc.boolean(),
    publishNotReadyAddresses: one([false, false, true]),
    ports: fc.subarray(PORTS, { minLength: 1 }),
    app: one(APPS),
    target,
    entries,
  });
  const pod = fc.record({
    app: one(APPS),
    named: one([true, true, false]),
    subdomain: maybe(one(serviceNames), 6),
    state: one(['ready', 'ready', 'ready', 'unready', 'finished']),
    hasNamedPort: fc.boolean(),
  });
  const contents = fc.record({
    services: fc.tuple(...serviceNames.map((_, slot) => maybe(service, slot === 3 ? 2 : 10))),
    pods: fc.tuple(...HOSTNAMES.map(() => pod)),
  });
  const query = fc.record({ name, namespace: one(namespaces), ndots: one([5, 5, 5, 2, 1]) });

  const objectsOf = (namespace, offset, { services, pods }) => [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    ...pods.map((spec, slot) =>
      podObject(
        { namespace, name: HOSTNAMES[slot] },
        spec,
        [4, 6].map((family) => address(family, offset + slot + 1)),
      ),
    ),
    ...services.flatMap((spec, slot) =>
      spec
        ? serviceObjects({ namespace, name: serviceNames[slot] }, spec, (entry) =>
            address(4, 100 + offset * 4 + slot * 4 + entry),
          )
        : [],
    ),
  ];
  return fc
    .tuple(contents, contents, fc.array(query, { minLength: queries, maxLength: queries }))
    .map(([first, second, asked]) => ({
      objects: [...objectsOf(namespaces[0], 0, first), ...objectsOf(namespaces[1], 10, second)],
      queries: asked,
    }));
}

function podObject(metadata, { app, named, subdomain, state, hasNamedPort }, addresses) {
  const ports = hasNamedPort ? [{ name: 'named', protocol: 'UDP', containerPort: 5353 }] : [];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadata, labels: { app } },
    spec: {
      nodeName: 'node-1',
      hostname: named ? metadata.name : undefined,
      subdomain,
      containers: [{ name: 'main', image: 'example.invalid/app', ports }],
    },
    status: {
      phase: state === 'finished' ? 'Succeeded' : 'Running',
      podIP: addresses[0],
      podIPs: addresses.map((ip) => ({ ip })),
      conditions: [{ type: 'Ready', status: state === 'ready' ? 'True' : 'False' }],
    },
  };
}

function serviceObjects(metadata, { type, headless, dualStack, ports, app, target, entries, ...rest }, addressOf) {
  const service = (spec) => ({ apiVersion: 'v1', kind: 'Service', metadata, spec });
  if (type === 'ExternalName') return [service({ type, externalName: target })];
  const common = {
    ports,
    ipFamilyPolicy: dualStack ? 'RequireDualStack' : 'SingleStack',
    ...(headless && { clusterIP: 'None' }),
  };
  if (type === 'selects') return [service({ ...common, ...rest, selector: { app } })];

  const listed = entries.map((entry, slot) => ({ ...entry, ip: addressOf(slot) }));
  const targetPorts = ports.map(({ name, protocol }) => ({ name, protocol, port: 9000 }));
  if (type === 'Endpoints') {
    const where = (isReady) =>
      listed.filter(({ ready }) => ready === isReady).map(({ ip, hostname }) => ({ ip, hostname }));
    const subsets = [{ addresses: where(true), notReadyAddresses: where(false), ports: targetPorts }];
    return [service(common), { apiVersion: 'v1', kind: type, metadata, subsets }];
  }
  const slice = {
    apiVersion: 'discovery.k8s.io/v1',
    kind: type,
    metadata: { ...metadata, labels: { 'kubernetes.io/service-name': metadata.name } },
    addressType: 'IPv4',
    endpoints: listed.map(({ ip, hostname, ready }) => ({ addresses: [ip], hostname, conditions: { ready } })),
    ports: targetPorts,
  };
  return [service(common), slice];
}
