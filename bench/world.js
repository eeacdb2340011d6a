// A synthetic cluster: pods of 4 KB, a Service for every 15 of them, and each Service's Endpoints, slice and
// Deployment. Every second Service has an Ingress and a NetworkPolicy.
const PODS_PER_SERVICE = 15;
const PODS_PER_NAMESPACE = 150;
const PODS_PER_NODE = 30;

export const namespaceOf = (pod) => `team-${Math.floor(pod / PODS_PER_NAMESPACE)}`;
const nodeOf = (pod) => Math.floor(pod / PODS_PER_NODE);
const subnetOf = (node) => `10.${128 + (node >> 8)}.${node & 255}`;
export const podAddress = (pod) => `${subnetOf(nodeOf(pod))}.${2 + (pod % PODS_PER_NODE)}`;
const nodeAddress = (node) => `192.168.${node >> 8}.${node & 255}`;
export const clusterIP = (service) => `10.96.${1 + (service >> 8)}.${service & 255}`;

const TIME = '2026-01-01T00:00:00Z';
const uidOf = (kind, index) => `${String(kind).repeat(8)}-0000-4000-8000-${String(index).padStart(12, '0')}`;
const metadata = (kind, index, name, namespace, more) => ({
  name,
  namespace,
  uid: uidOf(kind, index),
  resourceVersion: '1',
  creationTimestamp: TIME,
  ...more,
});
const appOf = (pod) => `app-${Math.floor(pod / PODS_PER_SERVICE)}`;
const podName = (pod) => `${appOf(pod)}-7c9d5b6f48-${pod.toString(36).padStart(5, 'x')}`;
const fields = (...names) => Object.fromEntries(names.map((name) => [`f:${name}`, {}]));
const probe = {
  httpGet: { path: '/healthz', port: 'http', scheme: 'HTTP' },
  timeoutSeconds: 1,
  periodSeconds: 10,
  successThreshold: 1,
  failureThreshold: 3,
};

export function podObject(index, { ready = true, address = podAddress(index) } = {}) {
  const app = appOf(index);
  const image = `registry.example.invalid/${namespaceOf(index)}/${app}:1.42.0`;
  const conditions = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  const managed = (manager, fieldsV1) => ({
    manager,
    operation: 'Update',
    apiVersion: 'v1',
    time: TIME,
    fieldsType: 'FieldsV1',
    fieldsV1,
  });
  return {
    metadata: metadata(1, index, podName(index), namespaceOf(index), {
      labels: {
        app,
        'app.kubernetes.io/name': app,
        'app.kubernetes.io/version': '1.42.0',
        'pod-template-hash': '7c9d5b6f48',
      },
      annotations: { 'checksum/config': index.toString(16).padStart(64, 'c') },
      ownerReferences: [
        {
          apiVersion: 'apps/v1',
          kind: 'ReplicaSet',
          name: `${app}-7c9d5b6f48`,
          uid: uidOf(2, index),
          controller: true,
        },
      ],
      managedFields: [
        managed('kube-controller-manager', {
          'f:spec': fields('containers', 'dnsPolicy', 'restartPolicy', 'schedulerName', 'securityContext'),
        }),
        managed('kubelet', {
          'f:status': fields('conditions', 'containerStatuses', 'hostIP', 'phase', 'podIP', 'podIPs', 'startTime'),
        }),
      ],
    }),
    spec: {
      nodeName: `node-${nodeOf(index)}`,
      containers: [
        {
          name: 'app',
          image,
          ports: [{ name: 'http', containerPort: 8080, protocol: 'TCP' }],
          env: Array.from({ length: 12 }, (_, number) => ({
            name: `APP_SETTING_NUMBER_${number}`,
            value: `a value of ${app} for setting ${number}`,
          })),
          resources: { limits: { memory: '256Mi' }, requests: { cpu: '100m', memory: '128Mi' } },
          livenessProbe: probe,
          readinessProbe: probe,
        },
      ],
      tolerations: ['not-ready', 'unreachable'].map((key) => ({
        key: `node.kubernetes.io/${key}`,
        operator: 'Exists',
        effect: 'NoExecute',
        tolerationSeconds: 300,
      })),
    },
    status: {
      phase: 'Running',
      conditions: conditions.map((type) => ({
        type,
        status: ready ? 'True' : 'False',
        lastProbeTime: null,
        lastTransitionTime: TIME,
      })),
      hostIP: nodeAddress(nodeOf(index)),
      podIP: address,
      podIPs: [{ ip: address }],
      startTime: TIME,
      containerStatuses: [
        { name: 'app', state: { running: { startedAt: TIME } }, ready, restartCount: 0, image, imageID: image },
      ],
    },
  };
}

function serviceParts(index) {
  const pods = Array.from({ length: PODS_PER_SERVICE }, (_, offset) => index * PODS_PER_SERVICE + offset);
  const [name, namespace] = [appOf(pods[0]), namespaceOf(pods[0])];
  const backend = (pod) => ({
    nodeName: `node-${nodeOf(pod)}`,
    targetRef: { kind: 'Pod', namespace, name: podName(pod), uid: uidOf(1, pod) },
  });
  return { pods, name, namespace, backend, ports: [{ name: 'http', port: 8080, protocol: 'TCP' }] };
}

export const serviceObject = (index, { name, namespace, ports } = serviceParts(index)) => ({
  metadata: metadata(5, index, name, namespace, { labels: { app: name } }),
  spec: { type: 'ClusterIP', clusterIP: clusterIP(index), selector: { app: name }, ports },
});

export function deploymentObject(index) {
  const { pods, name, namespace } = serviceParts(index);
  const { metadata: pod, spec } = podObject(pods[0]);
  spec.containers[0].env.push({ name: 'PEER_URL', value: `http://${name}.${namespace}.svc.cluster.local:8080` });
  const template = { metadata: { labels: pod.labels }, spec: { ...spec, nodeName: undefined } };
  return {
    metadata: metadata(8, index, name, namespace),
    spec: { replicas: pods.length, selector: { matchLabels: { app: name } }, template },
  };
}

export function ingressObject(index) {
  const { name, namespace } = serviceParts(2 * index);
  const paths = [{ path: '/', pathType: 'Prefix', backend: { service: { name, port: { name: 'http' } } } }];
  const host = `${name}.example.com`;
  return {
    metadata: metadata(9, index, name, namespace),
    spec: { ingressClassName: 'nginx', tls: [{ hosts: [host] }], rules: [{ host, http: { paths } }] },
    status: { loadBalancer: { ingress: [{ ip: '203.0.113.1' }] } },
  };
}

function policyObject(index) {
  const { name, namespace } = serviceParts(2 * index);
  const dns = { ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })) };
  const neighbours = [{ podSelector: {} }];
  return {
    metadata: metadata(0, index, name, namespace),
    spec: {
      podSelector: { matchLabels: { app: name } },
      policyTypes: ['Ingress', 'Egress'],
      ingress: [{ from: neighbours }],
      egress: [dns, { to: neighbours }],
    },
  };
}

/** Each watched collection: its path, its key prefix in etcd, its size, and how to make an item. */
export function collections(podCount) {
  const services = podCount / PODS_PER_SERVICE;
  const core = (kind, resource, count, make, prefix = resource) => ({
    apiVersion: 'v1',
    kind,
    path: `/api/v1/${resource}`,
    prefix,
    count,
    make,
  });
  const grouped = (apiVersion, kind, resource, ...more) => ({
    ...core(kind, resource, ...more),
    apiVersion,
    path: `/apis/${apiVersion}/${resource}`,
  });
  const node = (index) => ({
    metadata: metadata(3, index, `node-${index}`),
    spec: { podCIDR: `${subnetOf(index)}.0/24` },
    status: { addresses: [{ type: 'InternalIP', address: nodeAddress(index) }] },
  });
  const endpoints = (index, { pods, name, namespace, backend, ports } = serviceParts(index)) => ({
    metadata: metadata(6, index, name, namespace),
    subsets: [{ addresses: pods.map((pod) => ({ ip: podAddress(pod), ...backend(pod) })), ports }],
  });
  const slice = (index, { pods, name, namespace, backend, ports } = serviceParts(index)) => ({
    metadata: metadata(7, index, `${name}-abcde`, namespace, { labels: { 'kubernetes.io/service-name': name } }),
    addressType: 'IPv4',
    endpoints: pods.map((pod) => ({
      addresses: [podAddress(pod)],
      conditions: { ready: true, serving: true, terminating: false },
      ...backend(pod),
    })),
    ports,
  });
  const namespace = (index) => ({ metadata: metadata(4, index, `team-${index}`), status: { phase: 'Active' } });
  return [
    core('Namespace', 'namespaces', podCount / PODS_PER_NAMESPACE, namespace),
    core('Node', 'nodes', podCount / PODS_PER_NODE, node, 'minions'),
    core('Pod', 'pods', podCount, podObject),
    core('Service', 'services', services, serviceObject, 'services/specs'),
    core('Endpoints', 'endpoints', services, endpoints, 'services/endpoints'),
    grouped('discovery.k8s.io/v1', 'EndpointSlice', 'endpointslices', services, slice),
    grouped('apps/v1', 'Deployment', 'deployments', services, deploymentObject),
    grouped('networking.k8s.io/v1', 'Ingress', 'ingresses', services / 2, ingressObject, 'ingress'),
    grouped('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies', services / 2, policyObject),
  ];
}

export function* everyObject(podCount) {
  for (const { apiVersion, kind, count, make, prefix } of collections(podCount)) {
    for (let index = 0; index < count; index++) yield { prefix, object: { apiVersion, kind, ...make(index) } };
  }
}
