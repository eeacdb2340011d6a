import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { projectRoot } from '../../../scripts/tools/find.js';
import { endpoints, service, slice } from '../../support/objects.js';
import { waitFor } from './wait.js';

export const casesFolder = join(projectRoot, 'test/fixtures/cases');

export const parseObjects = (yaml) =>
  parseAllDocuments(yaml)
    .map((document) => document.toJS())
    .filter(Boolean);

export const readObjects = (file) => parseObjects(readFileSync(file, 'utf8'));

export const namespaceObject = (name, labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });

// The shared builders, for callers that have the namespace and the name apart.

/** It is headless unless `spec` is given. */
export const serviceObject = (namespace, name, spec = { clusterIP: 'None' }) => service(`${namespace}/${name}`, spec);

/** The API server refuses a subset without addresses. */
export const endpointsObject = (namespace, name, addresses) => ({
  ...endpoints(`${namespace}/${name}`, addresses),
  ...(addresses.length === 0 && { subsets: [] }),
});

export const sliceObject = (namespace, name, addresses) => slice(`${namespace}/${name}`, addresses);

/** Creates the objects in order, and sets each `status` as a kubelet or a cloud controller would. */
export async function load(api, objects) {
  for (const { status, ...object } of objects) {
    await api.create(object);
    if (status) await api.patchStatus(object, status);
  }
}

/** A Running, Ready pod with the address `ip` (or a list of them). Its Node is created if need be. */
export async function runPod(api, { namespace, name, ip, labels, node = 'node-1', spec }) {
  await api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: node } }, { check: false });
  const pod = await api.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels },
    spec: { nodeName: node, containers: [{ name: 'main', image: 'example.invalid/app' }], ...spec },
  });
  const addresses = [ip].flat();
  return api.patchStatus(pod, {
    phase: 'Running',
    podIP: addresses[0],
    podIPs: addresses.map((address) => ({ ip: address })),
    conditions: [{ type: 'Ready', status: 'True' }],
  });
}

const CUSTOM_KINDS = {
  Certificate: { group: 'cert-manager.io', versions: ['v1'] },
  DNSEndpoint: { group: 'externaldns.k8s.io', versions: ['v1alpha1'] },
  KubeadmControlPlane: { group: 'controlplane.cluster.x-k8s.io', versions: ['v1beta1', 'v1beta2'] },
};

/** Installs definitions that accept any fields, and waits until they are served. */
export async function installCrds(api, kinds = Object.keys(CUSTOM_KINDS)) {
  const install = async (kind) => {
    const { group, versions } = CUSTOM_KINDS[kind];
    const plural = `${kind.toLowerCase()}s`;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await api.create({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind, plural },
        versions: versions.map((name, index) => ({ name, served: true, storage: index === 0, schema })),
      },
    });
    const root = `/apis/${group}/${versions[0]}`;
    await waitFor(`${plural} to be served`, async () => {
      await api.get(`${root}/${plural}`);
      return (await api.get(root)).resources.some(({ name }) => name === plural);
    });
  };
  await Promise.all(kinds.map(install));
}
