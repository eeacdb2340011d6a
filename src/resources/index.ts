import { certificate } from './cert-manager/certificate.js';
import { dnsEndpoint } from './external-dns/dns-endpoint.js';
import { endpointSlice } from './discovery/endpoint-slice.js';
import { endpoints } from './core/endpoints.js';
import { etcdCluster } from './etcd-operator/etcd-cluster.js';
import type { KindDefinition, KubeObject } from '../meta/object.js';
import { configMap, kubeadmControlPlane } from './cluster-api/kubeadm-control-plane.js';
import { namespace } from './core/namespace.js';
import { networkPolicy } from './networking/network-policy.js';
import { node } from './core/node.js';
import { pod } from './core/pod.js';
import { secret } from './core/secret.js';
import { service } from './core/service.js';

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
