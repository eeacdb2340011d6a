import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { CONTROL_PLANE_WRITERS } from '../../src/engine/request.js';
import { loopbackCertificate } from '../../src/webhook/certificates/index.js';
import { certificate as etcdCertificate } from '../support/objects.js';
import { statefulSet, workload } from '../support/workloads.js';
import {
  endpointsObject,
  freePort,
  helmInstall,
  NAMESPACE,
  namespaceObject,
  objectPath,
  serviceObject,
  sliceObject,
  waitFor,
} from './support/index.js';
import { CONFIGURATIONS, encode, setCaBundles } from './support/installation.js';
import { describeCluster } from './support/suite.js';

const CLOSED = ['/validate'];
const OPEN = ['/validate/fail-open'];
const FAIL_OPEN_SECONDS = 30;
const ANOTHER_MUTATOR = '/another';
const ADD_ANNOTATION = {
  patchType: 'JSONPatch',
  patch: encode(JSON.stringify([{ op: 'add', path: '/metadata/annotations', value: { mutated: 'true' } }])),
};
const one = [{ ip: '203.0.113.1' }];
const other = [{ ip: '203.0.113.2' }];
const many = (count) =>
  Array.from({ length: count }, (_, index) => ({ ip: `198.18.${index >> 8}.${index & 255}`, hostname: `h${index}` }));

const asController = (name) => ({
  as: `system:serviceaccount:kube-system:${name}`,
  headers: { 'impersonate-group': 'system:masters' },
});

/** Runs after dnsguard, in one namespace, and so has the API server call dnsguard again. */
const anotherMutator = (clientConfig) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'MutatingWebhookConfiguration',
  metadata: { name: 'mesh' },
  webhooks: [
    {
      name: 'mesh.example.com',
      clientConfig,
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'meshed' } },
      rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['CREATE'], scope: 'Namespaced' }],
    },
  ],
});

// A recorder stands in for dnsguard, since the question is only which calls the API server makes.
describeCluster("the chart's webhooks", { controllers: false, dns: false, crds: true }, (cluster) => {
  let calls = [];
  let timeouts = [];
  let names = 0;
  const unique = () => `object-${names++}`;

  async function routesOf(write, prefix = '/validate') {
    [calls, timeouts] = [[], []];
    await write();
    return calls.filter((path) => path.startsWith(prefix));
  }
  const creating = (object, options = {}, prefix?) => routesOf(() => cluster.api.create(object, options), prefix);
  async function deleting(target, prefix?) {
    // A real deletion is admitted a second time if the API server's cached copy was behind.
    const routes = await routesOf(() => cluster.api.delete(target, { dryRun: true }), prefix);
    await cluster.api.delete(target);
    return routes;
  }
  async function updating(object, change, prefix?) {
    await cluster.api.create(object);
    return patching(object, change, prefix);
  }
  async function patching(object, change, prefix?) {
    // A patch is first tried on the API server's cached copy, and admitted a second time if that was behind.
    const { resourceVersion } = (await cluster.api.get(object)).metadata;
    await cluster.api.get(
      `${typeof object === 'string' ? object : objectPath(object)}?resourceVersion=${resourceVersion}`,
    );
    return routesOf(() => cluster.api.patch(object, change), prefix);
  }

  beforeAll(async () => {
    const certificate = await loopbackCertificate();
    const port = await freePort();
    const recorder = createServer(certificate.current(), async (request, response) => {
      const { request: review, ...envelope } = await json(request);
      const { pathname, searchParams } = new URL(request.url, 'https://127.0.0.1');
      const isOurs = pathname !== ANOTHER_MUTATOR;
      calls.push(pathname);
      if (isOurs) timeouts.push(parseInt(searchParams.get('timeout')));
      response.setHeader('content-type', 'application/json');
      const answer = { uid: review.uid, allowed: true, ...(!isOurs && ADD_ANNOTATION) };
      response.end(JSON.stringify({ ...envelope, response: answer }));
    });
    await once(recorder.listen(port, '127.0.0.1'), 'listening');
    cluster.onStop(() => recorder.close());

    for (const namespace of ['tenant', 'patroni', 'meshed']) await cluster.createNamespace(namespace);
    const url = `https://127.0.0.1:${port}`;
    await cluster.api.create(anotherMutator({ url: url + ANOTHER_MUTATOR, caBundle: encode(certificate.ca) }));
    const webhook = {
      url,
      failOpenNamespaces: ['patroni', 'meshed'],
      timeoutSeconds: 25,
      failOpenTimeoutSeconds: FAIL_OPEN_SECONDS,
    };
    await helmInstall(cluster, { webhook });
    await setCaBundles(cluster, certificate.ca);
    await waitFor('both configurations to be called', async () => {
      const routes = await creating(serviceObject('tenant', 'probe'), { dryRun: true }, '/');
      return routes.length === CONFIGURATIONS.length;
    });
  });

  describe.each([
    { kind: 'Endpoints', make: endpointsObject, list: 'subsets' },
    { kind: 'EndpointSlice', make: sliceObject, list: 'endpoints' },
  ])('$kind', ({ make, list }) => {
    const listing = (addresses) => ({ [list]: make('', '', addresses)[list] });
    const ports = { ports: [{ port: 81 }] };

    test('fail closed when created with addresses, and reach nothing without', async () => {
      expect(await creating(make('tenant', unique(), one))).toEqual(CLOSED);
      expect(await creating(make('tenant', unique(), []))).toEqual([]);
      expect(await creating({ ...make('tenant', unique(), []), [list]: null })).toEqual([]);
    });

    test.each([
      ['an address', one, listing(other), CLOSED],
      ['a hostname', one, listing([{ ...one[0], hostname: 'a' }]), CLOSED],
      ['a first address', [], listing(one), CLOSED],
      ['a label', one, { metadata: { labels: { a: 'b' } } }, CLOSED],
      ['a label, without addresses', [], { metadata: { labels: { a: 'b' } } }, []],
      ['an annotation', one, { metadata: { annotations: { renewTime: 'now' } } }, []],
      ['a finalizer', one, { metadata: { finalizers: ['example.com/hold'] } }, []],
      ['a port', one, list === 'subsets' ? { subsets: [{ addresses: one, ...ports }] } : ports, []],
      ['all addresses away', one, { [list]: null }, []],
    ])('route a change of %s', async (_, addresses, change, routes) => {
      expect(await updating(make('tenant', unique(), addresses), change)).toEqual(routes);
    });

    test('reach nothing when deleted', async () => {
      const object = await cluster.api.create(make('tenant', unique(), one));
      expect(await routesOf(() => cluster.api.delete(object), '/')).toEqual([]);
    });

    test.each(['kube-system', NAMESPACE, 'patroni'])('fail open in %s', async (namespace) => {
      expect(await creating(make(namespace, unique(), one))).toEqual(OPEN);
      expect(await updating(make(namespace, unique(), one), { metadata: { annotations: { a: 'b' } } })).toEqual([]);
    });

    test('reach nothing from the control plane', async () => {
      for (const as of CONTROL_PLANE_WRITERS) {
        const options = { as, headers: { 'impersonate-group': 'system:masters' } };
        expect(await creating(make('tenant', unique(), one), options, '/')).toEqual([]);
      }
    });
  });

  test('a not-ready address counts, and so does its turning ready', async () => {
    const parked = { ...endpointsObject('tenant', unique(), []), subsets: [{ notReadyAddresses: one }] };
    expect(await creating(parked)).toEqual(CLOSED);
    expect(await patching(parked, { subsets: [{ addresses: one }] })).toEqual(CLOSED);
  });

  test('removing the leader annotation counts, and renewing it does not', async () => {
    const leader = (value) => ({ metadata: { annotations: { 'control-plane.alpha.kubernetes.io/leader': value } } });
    const lock = endpointsObject('tenant', unique(), one);
    Object.assign(lock.metadata, leader('a').metadata);
    expect(await updating(lock, leader('b'))).toEqual([]);
    expect(await patching(lock, leader(null))).toEqual(CLOSED);
  });

  test('a port counts beside another subset, where it decides which entries are merged', async () => {
    const subsets = [
      { addresses: one, ports: [{ port: 80 }] },
      { notReadyAddresses: [{ ...one[0], hostname: 'a' }], ports: [{ port: 81 }] },
    ];
    const change = [{ op: 'replace', path: '/subsets/1/ports/0/port', value: 80 }];
    expect(await updating({ ...endpointsObject('tenant', unique(), []), subsets }, change)).toEqual(CLOSED);
  });

  test('removing the last label counts', async () => {
    const dormant = endpointsObject('tenant', unique(), one);
    dormant.metadata.labels = { 'endpointslice.kubernetes.io/skip-mirror': 'true' };
    expect(await updating(dormant, { metadata: { labels: null } })).toEqual(CLOSED);
  });

  const subsets = (count, each) =>
    Array.from({ length: count }, (_, index) => ({ addresses: many(each), ports: [{ port: index + 1 }] }));
  test.each([
    ['1,000 endpoints', sliceObject('tenant', 'large', many(1000)), '/endpoints/999/hostname'],
    ['100 subsets of 300', { subsets: subsets(100, 300) }, '/subsets/99/addresses/299/hostname'],
    ['10,000 subsets', { subsets: subsets(10_000, 1) }, '/subsets/9999/addresses/0/hostname'],
  ])('%s stay within the cost limit of CEL', async (_, fields, path) => {
    const object = 'kind' in fields ? fields : { ...endpointsObject('tenant', unique(), []), ...fields };
    expect(await updating(object, { metadata: { annotations: { a: 'b' } } })).toEqual([]);
    expect(await patching(object, [{ op: 'add', path, value: 'new' }])).toEqual(CLOSED);
  });

  describe('a Service', () => {
    const externalIPs = ['203.0.113.1'];

    test('fails closed only when created with externalIPs', async () => {
      const service = (namespace, spec) => serviceObject(namespace, unique(), spec);
      expect(await creating(service('tenant', {}), {}, '/')).toEqual(['/mutate/fail-open', ...OPEN]);
      expect(await creating(service('tenant', { externalIPs: [] }))).toEqual(OPEN);
      expect(await creating(service('tenant', { externalIPs }))).toEqual(CLOSED);
      expect(await creating(service('kube-system', { externalIPs }))).toEqual(OPEN);
    });

    test.each([
      ['gains externalIPs', {}, { spec: { externalIPs } }, CLOSED],
      ['changes them', { externalIPs }, { spec: { externalIPs: ['203.0.113.2'] } }, CLOSED],
      ['loses them', { externalIPs }, { spec: { externalIPs: null } }, OPEN],
      ['keeps them and changes a label', { externalIPs }, { metadata: { labels: { a: 'b' } } }, OPEN],
      ['has none and changes', {}, { spec: { selector: { a: 'b' } } }, OPEN],
    ])('that %s reaches one webhook', async (_, spec, change, routes) => {
      expect(await updating(serviceObject('tenant', unique(), spec), change)).toEqual(routes);
    });
  });

  describe('an object that opted into SANs', () => {
    const strip = { spec: { dnsNames: ['only.example.com'] } };
    const optOut = { ...strip, metadata: { labels: null } };

    test.each([
      ['its spec changes', 'tenant', strip, ['/mutate']],
      ['its spec changes in kube-system', 'kube-system', strip, ['/mutate/fail-open']],
      ['only its metadata changes', 'tenant', { metadata: { annotations: { a: 'b' } } }, ['/mutate/fail-open']],
      ['it opts out', 'tenant', optOut, ['/mutate/fail-open']],
    ])('reaches one webhook when %s', async (_, namespace, change, routes) => {
      expect(await updating(etcdCertificate(`${namespace}/${unique()}`), change, '/mutate')).toEqual(routes);
    });

    test('fails open when created, and is not mutated without its label', async () => {
      const certificate = etcdCertificate(`tenant/${unique()}`);
      expect(await creating(certificate, { dryRun: true }, '/mutate')).toEqual(['/mutate/fail-open']);
      delete certificate.metadata.labels;
      expect(await creating(certificate, {}, '/mutate')).toEqual([]);
    });
  });

  describe('the timeouts of all calls', () => {
    test.each([
      [serviceObject('meshed', 'plain'), 3],
      [serviceObject('meshed', 'external', { externalIPs: ['203.0.113.1'] }), 3],
      [etcdCertificate('meshed/peer'), 3],
      [endpointsObject('meshed', 'leader', one), 1],
    ])('add up to at most failOpenTimeoutSeconds for a $kind that fails open', async (object, callCount) => {
      expect(await creating(object, {}, '/')).toContain(ANOTHER_MUTATOR);
      expect(timeouts).toHaveLength(callCount);
      expect(timeouts.reduce((sum, seconds) => sum + seconds)).toBeLessThanOrEqual(FAIL_OPEN_SECONDS);
    });

    const optIn = { 'dnsguard.io/etcd-metrics': 'true' };
    const MUTATED = [
      ['/mutate/fail-open', ...OPEN],
      [10, 10],
    ];
    test.each([
      ['has no label', {}, {}, OPEN, [20]],
      ['has declined mutations', { 'dnsguard.io/etcd-metrics': 'false' }, {}, OPEN, [20]],
      ['has opted into mutations', optIn, {}, ...MUTATED],
      ['opts in', {}, optIn, ...MUTATED],
      ['opts out', optIn, null, ...MUTATED],
    ])('are shared by those that are made, for a Service that %s', async (_, before, labels, routes, seconds) => {
      const service = serviceObject('kube-system', unique());
      service.metadata.labels = before;
      expect(await updating(service, { metadata: { labels }, spec: { selector: { a: 'b' } } }, '/')).toEqual(routes);
      expect(timeouts).toEqual(seconds);
      expect(await routesOf(() => cluster.api.delete(service, { dryRun: true }), '/')).toEqual(OPEN);
      expect(timeouts).toEqual([20]);
    });

    test('leave a Certificate one call unless it opts into SANs', async () => {
      const certificate = etcdCertificate(`tenant/${unique()}`);
      expect([await creating(certificate, { dryRun: true }, '/'), timeouts]).toEqual(MUTATED);
      certificate.metadata.labels = null;
      expect([await creating(certificate, { dryRun: true }, '/'), timeouts]).toEqual([OPEN, [20]]);
    });

    test.each([
      ['coredns-custom', OPEN, [20]],
      ['kubeadm-config', ['/mutate/fail-open'], [10]],
    ])('leave ConfigMap %s one call, even if it opts into SANs', async (name, routes, seconds) => {
      const metadata = { namespace: 'kube-system', name, labels: { 'dnsguard.io/etcd-sans': 'true' } };
      const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { a: 'b' } };
      expect(await creating(configMap, { dryRun: true }, '/')).toEqual(routes);
      expect(timeouts).toEqual(seconds);
    });

    test('are timeoutSeconds for a write that fails closed', async () => {
      await creating(endpointsObject('tenant', unique(), one));
      expect(timeouts).toEqual([25]);
    });
  });

  /** Creates an object in `collection`, and gives the routes of that, of each merge patch, and of its deletion. */
  async function lifeOf(collection, object, changes) {
    const path = `${collection}/${object.metadata.name}`;
    const send = async (...call) => expect(await cluster.api.request(...call)).toMatchObject({ message: '' });
    const routes = { create: await routesOf(() => send('POST', collection, object), '/') };
    for (const [name, change] of Object.entries(changes)) routes[name] = await patching(path, change, '/');
    return { ...routes, delete: await deleting(path, '/') };
  }
  const annotate = { metadata: { annotations: { a: 'b' } } };
  const finalize = { metadata: { finalizers: ['example.com/hold'] } };

  describe.each(['tenant', 'kube-system'])('a workload in %s', (namespace) => {
    const labels = { app: 'a' };
    const template = (restartPolicy?) => ({
      metadata: { labels },
      spec: { restartPolicy, containers: [{ name: 'main', image: 'example.invalid/app' }] },
    });
    const collection = (group, plural) => `/apis/${group}/v1/namespaces/${namespace}/${plural}`;
    const named = (spec, metadata = {}) => ({ metadata: { name: unique(), ...metadata }, spec });
    const edit = { template: { spec: { dnsPolicy: 'Default' } } };
    async function stored(plural, spec = {}) {
      const object = named({ selector: { matchLabels: labels }, template: template(), serviceName: 'a', ...spec });
      expect(await cluster.api.request('POST', collection('apps', plural), object)).toMatchObject({ message: '' });
      return `${collection('apps', plural)}/${object.metadata.name}`;
    }

    test.each([
      ['deployments', { replicas: 5 }],
      ['statefulsets', { replicas: 5 }],
      ['daemonsets', { minReadySeconds: 5 }],
    ])('among %s is sent when its template is new or changed, and when it goes', async (plural, scale) => {
      const workload = named({ selector: { matchLabels: labels }, template: template(), serviceName: 'a' });
      const changes = { scale: { spec: scale }, annotate, edit: { spec: edit } };
      expect(await lifeOf(collection('apps', plural), workload, changes)).toEqual({
        create: OPEN,
        edit: OPEN,
        scale: [],
        annotate: [],
        delete: OPEN,
      });
    });

    describe.each(['', '/scale'])('whose replicas change at "%s"', (subresource) => {
      test.each([
        ['statefulsets', 3, 2, OPEN],
        ['statefulsets', 1, 0, OPEN],
        ['statefulsets', 2, 3, []],
        ['statefulsets', 0, 1, []],
        ['deployments', 3, 1, []],
        ['deployments', 1, 3, []],
        ['deployments', 0, 1, []],
        ['deployments', 2, 0, OPEN],
      ])('among %s from %i to %i reaches %j', async (plural, from, to, routes) => {
        const path = await stored(plural, { replicas: from });
        const scaling = (options) =>
          routesOf(() => cluster.api.patch(path + subresource, { spec: { replicas: to } }, options), '/');
        expect(await scaling({ ...asController('horizontal-pod-autoscaler'), dryRun: true })).toEqual([]);
        expect(await scaling({ dryRun: true })).toEqual(routes);
      });
    });

    test('among statefulsets is sent when its ordinals move', async () => {
      expect(await patching(await stored('statefulsets'), { spec: { ordinals: { start: 1 } } })).toEqual(OPEN);
    });

    test('among cronjobs is too', async () => {
      const cronJob = named({ schedule: '@daily', jobTemplate: { spec: { template: template('Never') } } });
      const changes = { suspend: { spec: { suspend: true } }, edit: { spec: { jobTemplate: { spec: edit } } } };
      expect(await lifeOf(collection('batch', 'cronjobs'), cronJob, changes)).toEqual({
        create: OPEN,
        edit: OPEN,
        suspend: [],
        delete: OPEN,
      });
    });

    test.each([
      ['a person', OPEN, {}],
      [
        'a controller',
        [],
        { ownerReferences: [{ apiVersion: 'v1', kind: 'A', name: 'a', uid: 'a', controller: true }] },
      ],
    ])('among jobs that %s makes reaches %j', async (_, routes, metadata) => {
      const job = named({ template: template('Never') }, metadata);
      expect(await lifeOf(collection('batch', 'jobs'), job, { annotate })).toEqual({
        create: routes,
        annotate: [],
        // Its pods may have had names under a Service.
        delete: OPEN,
      });
    });
  });

  test.each([
    ['kube-system', 'coredns', OPEN],
    ['kube-system', 'node-local-dns', OPEN],
    ['kube-system', 'kube-proxy', []],
    ['tenant', 'coredns', []],
  ])('the data of ConfigMap %s/%s reaches %j', async (namespace, name, routes) => {
    const configMap = { metadata: { name }, data: { Corefile: '.' } };
    const changes = { annotate, edit: { data: { Corefile: '.:53' } } };
    expect(await lifeOf(`/api/v1/namespaces/${namespace}/configmaps`, configMap, changes)).toEqual({
      create: routes,
      edit: routes,
      delete: routes,
      annotate: [],
    });
  });

  test.each([
    serviceObject('kube-system', 'going'),
    serviceObject('tenant', 'going', { externalIPs: ['203.0.113.1'] }),
    namespaceObject('going'),
  ])('the deletion of $kind $metadata.namespace fails open', async (object) => {
    await cluster.api.create(object);
    expect(await deleting(object, '/')).toEqual(OPEN);
  });

  test.each(['generic-garbage-collector', 'namespace-controller'])(
    'what the %s deletes reaches nothing',
    async (name) => {
      const path = `tenant/${unique()}`;
      const job = workload('Job', path, { pod: { restartPolicy: 'Never' } });
      const workloads = [job, workload('CronJob', path, { pod: { restartPolicy: 'Never' } }), statefulSet(path)];
      workloads.push(workload('Deployment', path), workload('DaemonSet', path));
      for (const object of [serviceObject('tenant', unique()), namespaceObject(unique()), ...workloads]) {
        await cluster.api.create(object);
        expect(await routesOf(() => cluster.api.delete(object, asController(name)), '/'), object.kind).toEqual([]);
      }
    },
  );

  test('a Namespace is sent when it is new or its labels change', async () => {
    const changes = { annotate, label: { metadata: { labels: { a: 'b' } } } };
    expect(await lifeOf('/api/v1/namespaces', namespaceObject(unique()), changes)).toEqual({
      create: OPEN,
      annotate: [],
      label: OPEN,
      delete: OPEN,
    });
  });

  test('an Ingress is sent when its hosts may have changed', async () => {
    const ingress = { metadata: { name: unique() }, spec: { rules: [{ host: 'a.example.com' }] } };
    const changes = { annotate, edit: { spec: { rules: [{ host: 'b.example.com' }] } }, finalize };
    expect(await lifeOf('/apis/networking.k8s.io/v1/namespaces/tenant/ingresses', ingress, changes)).toEqual({
      create: OPEN,
      annotate: OPEN,
      edit: OPEN,
      finalize: [],
      delete: [],
    });
  });

  // Each serves one version only, which for Gateway API is not the newest.
  test.each([
    ['gateway.networking.k8s.io/v1beta1', 'Gateway', 'gateways', 'Namespaced', []],
    ['gateway.networking.k8s.io/v1beta1', 'HTTPRoute', 'httproutes', 'Namespaced', []],
    ['gateway.networking.k8s.io/v1alpha2', 'GRPCRoute', 'grpcroutes', 'Namespaced', []],
    ['gateway.networking.k8s.io/v1alpha2', 'TLSRoute', 'tlsroutes', 'Namespaced', []],
    ['route.openshift.io/v1', 'Route', 'routes', 'Namespaced', []],
    ['cilium.io/v2', 'CiliumNetworkPolicy', 'ciliumnetworkpolicies', 'Namespaced', OPEN],
    ['cilium.io/v2', 'CiliumClusterwideNetworkPolicy', 'ciliumclusterwidenetworkpolicies', 'Cluster', OPEN],
    ['projectcalico.org/v3', 'NetworkPolicy', 'networkpolicies', 'Namespaced', OPEN],
    ['crd.projectcalico.org/v1', 'GlobalNetworkPolicy', 'globalnetworkpolicies', 'Cluster', OPEN],
    ['policy.networking.k8s.io/v1alpha1', 'AdminNetworkPolicy', 'adminnetworkpolicies', 'Cluster', OPEN],
    [
      'policy.networking.k8s.io/v1alpha1',
      'BaselineAdminNetworkPolicy',
      'baselineadminnetworkpolicies',
      'Cluster',
      OPEN,
    ],
    ['policy.networking.k8s.io/v1alpha2', 'ClusterNetworkPolicy', 'clusternetworkpolicies', 'Cluster', OPEN],
  ])('a %s %s is sent when its spec is new or changed', async (apiVersion, kind, plural, scope, deletion) => {
    const [group, version] = apiVersion.split('/');
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await cluster.api.create({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
      spec: {
        group,
        scope,
        names: { kind, plural },
        versions: [{ name: version, served: true, storage: true, schema }],
      },
    });
    const collection = `/apis/${apiVersion}${scope === 'Cluster' ? '' : '/namespaces/tenant'}/${plural}`;
    await waitFor(`${plural} to be served`, () => cluster.api.get(collection));

    const object = { apiVersion, kind, metadata: { name: unique() }, spec: { a: 1 } };
    const changes = { report: { status: { a: 1 } }, edit: { spec: { a: 2 } } };
    expect(await lifeOf(collection, object, changes)).toEqual({
      create: OPEN,
      report: [],
      edit: OPEN,
      delete: deletion,
    });
  });

  test('Pods, Secrets and unlabelled ConfigMaps reach nothing', async () => {
    const metadata = { name: 'plain', namespace: 'tenant' };
    const routes = await routesOf(async () => {
      await cluster.runPod({ ...metadata, ip: '10.244.1.9' });
      for (const kind of ['Secret', 'ConfigMap']) {
        const object = await cluster.api.create({ apiVersion: 'v1', kind, metadata });
        await cluster.api.patch(object, { data: { key: 'dmFsdWU=' } });
        await cluster.api.delete(object);
      }
    }, '/');
    expect(routes).toEqual([]);
  });

  test('a cluster-scoped object, and a deletion, pass the conditions and fail open', async () => {
    expect(await creating(namespaceObject('another'))).toEqual(OPEN);
    const policy = await cluster.api.create({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'dns', namespace: 'kube-system' },
    });
    expect(await deleting(policy)).toEqual(OPEN);
  });
});
