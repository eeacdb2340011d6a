import { certificate } from './certificate.js';
import { dnsEndpoint } from './dns-endpoint.js';
import { endpointSlice } from './endpoint-slice.js';
import { endpoints } from './endpoints.js';
import { etcdCluster } from './etcd-cluster.js';
import type { KindDefinition, KubeObject } from './kind.js';
import { configMap, kubeadmControlPlane } from './kubeadm.js';
import { namespace } from './namespace.js';
import { networkPolicy } from './network-policy.js';
import { node } from './node.js';
import { pod } from './pod.js';
import { secret } from './secret.js';
import { service } from './service.js';

const definitions = {
  Namespace: namespace,
  Node: node,
  Pod: pod,
  Service: service,
  Endpoints: endpoints,
  EndpointSlice: endpointSlice,
  NetworkPolicy: networkPolicy,
  Certificate: certificate,
  DNSEndpoint: dnsEndpoint,
  ConfigMap: configMap,
  KubeadmControlPlane: kubeadmControlPlane,
  EtcdCluster: etcdCluster,
  Secret: secret,
};

export type KindName = keyof typeof definitions;
export type RecordOf<K extends KindName> = ReturnType<(typeof definitions)[K]['slim']>;
export type AnyRecord = RecordOf<KindName>;
export type Kind = KindDefinition<AnyRecord>;

export const kinds: Readonly<Record<KindName, Kind>> = definitions;

export const watchedKinds: readonly Kind[] = Object.values(kinds).filter((kind) => kind.watched);

export function apiVersionOf({ group, versions }: Kind, version = versions[0]): string {
  return group === '' ? version : `${group}/${version}`;
}

/** The REST path of an API version, such as `/apis/discovery.k8s.io/v1`. */
export function apiRoot(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function collectionPath(kind: Kind, namespace = '', apiVersion = apiVersionOf(kind)): string {
  const scope = namespace === '' ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${apiRoot(apiVersion)}${scope}/${kind.resource}`;
}

export function objectPath(kind: Kind, namespace: string, name: string, apiVersion?: string): string {
  return `${collectionPath(kind, namespace, apiVersion)}/${encodeURIComponent(name)}`;
}

const byName = new Map<unknown, Kind>(Object.entries(kinds));

/** Undefined for a kind that dnsguard doesn't know, such as Knative's Service or Calico's NetworkPolicy. */
export function kindOf(object: KubeObject): Kind | undefined {
  const kind = byName.get(object.kind);
  return kind?.versions.some((version) => apiVersionOf(kind, version) === object.apiVersion) ? kind : undefined;
}
