// The parts of a name that cluster DNS makes for a Service: [MEMBER. | _PORT._PROTOCOL.]SERVICE.NAMESPACE.svc.DOMAIN

export interface ServiceName {
  /** The labels before the Service's: none, a member's hostname, or a port and a protocol. */
  readonly prefix: readonly string[];
  readonly service: string;
  readonly namespace: string;
}

/** Reads the labels that stand before `svc`. */
export function parseServiceName(labels: readonly string[]): ServiceName | undefined {
  const [service, namespace] = labels.slice(-2);
  if (service === undefined || namespace === undefined) return undefined;
  return { prefix: labels.slice(0, -2), service, namespace };
}

/** Undefined unless the name ends in `svc.DOMAIN`. */
export function parseFullServiceName(name: string, clusterDomain: string): ServiceName | undefined {
  const suffix = `.svc.${clusterDomain}`;
  return name.endsWith(suffix) ? parseServiceName(name.slice(0, -suffix.length).split('.')) : undefined;
}

export function formatServiceName({ prefix, service, namespace }: ServiceName, clusterDomain: string): string {
  return [...prefix, service, namespace, 'svc', clusterDomain].join('.');
}

export function isSrvName(name: string): boolean {
  return /^_[^.]+\._(tcp|udp|sctp)\./i.test(name);
}
