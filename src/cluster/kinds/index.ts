import { certificate } from './certificate.js';
import { dnsEndpoint } from './dns-endpoint.js';
import { endpointSlice } from './endpoint-slice.js';
import { endpoints } from './endpoints.js';
import type { KindDefinition, KubeObject } from './kind.js';
import { namespace } from './namespace.js';
import { networkPolicy } from './network-policy.js';
import { node } from './node.js';
import { pod } from './pod.js';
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
};

export type KindName = keyof typeof definitions;
export type RecordOf<K extends KindName> = ReturnType<(typeof definitions)[K]['slim']>;
export type AnyRecord = RecordOf<KindName>;
export type Kind = KindDefinition<AnyRecord>;

export const kinds: Readonly<Record<KindName, Kind>> = definitions;

export function apiVersionOf({ group }: Kind, version: string): string {
  return group === '' ? version : `${group}/${version}`;
}

const byName = new Map<unknown, Kind>(Object.entries(kinds));

/** Undefined for a kind that dnsguard doesn't know, such as Knative's Service or Calico's NetworkPolicy. */
export function kindOf(object: KubeObject): Kind | undefined {
  const kind = byName.get(object.kind);
  return kind?.versions.some((version) => apiVersionOf(kind, version) === object.apiVersion) ? kind : undefined;
}
