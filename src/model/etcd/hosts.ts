// The control-plane hosts, their names, and the objects that make those names resolve.
import { SERVICE_NAME_LABEL } from '../../resources/discovery/endpoint-slice.js';
import { isIPv6 } from '../../dns/address.js';
import { canonicalName, isDnsLabel, serviceName } from '../../dns/names.js';
import { CLIENT_PORT } from './sans.js';

const SERVICE = { name: 'etcd', namespace: 'kube-system' };

export interface Host {
  readonly nodeName: string;
  readonly shortName: string;
  readonly fqdn: string | undefined;
  /** Its name in cluster DNS. */
  readonly clusterName: string;
  readonly addresses: readonly [string, ...string[]];
}

/** `names` starts with the Node's. kubeadm refuses upper case and a final dot. */
export function hostOf(
  names: readonly string[],
  addresses: readonly string[],
  domain: string | undefined,
  clusterDomain: string,
): Host {
  const [nodeName = '', ...aliases] = names.map(canonicalName);
  const [shortName = ''] = nodeName.split('.');
  const fqdn =
    [nodeName, ...aliases].find((name) => name.startsWith(`${shortName}.`)) ??
    (domain && `${shortName}.${canonicalName(domain)}`);
  if (!(fqdn ?? shortName).split('.').every(isDnsLabel))
    throw new Error(`"${fqdn ?? nodeName}" is not a valid host name`);
  const [first, ...more] = addresses;
  if (first === undefined) throw new Error(`host ${nodeName} has no internal address`);
  const clusterName = `${shortName}.${serviceName(SERVICE.name, SERVICE.namespace, clusterDomain)}`;
  return { nodeName, shortName, fqdn, clusterName, addresses: [first, ...more] };
}

export function sansOf({ shortName, fqdn, clusterName, addresses }: Host): string[] {
  return [shortName, ...(fqdn ? [fqdn] : []), clusterName, ...addresses];
}

export function requireDistinct(hosts: readonly Host[]): void {
  const owners = new Map<string, Host>();
  for (const host of hosts) {
    for (const san of sansOf(host)) {
      const owner = owners.get(san);
      if (owner) throw new Error(`hosts ${owner.nodeName} and ${host.nodeName} both have ${san}`);
      owners.set(san, host);
    }
  }
}

/** A headless Service, and a slice for each address family. */
export function hostObjects(hosts: readonly Host[]): object[] {
  const ports = [{ name: 'client', port: CLIENT_PORT, protocol: 'TCP' }];
  const slices = (['IPv4', 'IPv6'] as const).map((addressType) => ({
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: {
      ...SERVICE,
      name: `${SERVICE.name}-${addressType.toLowerCase()}`,
      labels: {
        [SERVICE_NAME_LABEL]: SERVICE.name,
        'endpointslice.kubernetes.io/managed-by': 'etcd-hosts.dnsguard.io',
      },
    },
    addressType,
    ports,
    endpoints: hosts.flatMap(({ shortName, addresses }) =>
      addresses
        .filter((address) => isIPv6(address) === (addressType === 'IPv6'))
        .map((address) => ({ addresses: [address], hostname: shortName, conditions: { ready: true } })),
    ),
  }));
  const service = { apiVersion: 'v1', kind: 'Service', metadata: SERVICE, spec: { clusterIP: 'None', ports } };
  return [service, ...slices.filter(({ endpoints }) => endpoints.length > 0)];
}

export function scrapeConfig(hosts: readonly Host[], tlsFolder: string): object {
  const job = {
    job_name: 'etcd',
    scheme: 'https',
    tls_config: { ca_file: `${tlsFolder}/ca.crt`, cert_file: `${tlsFolder}/tls.crt`, key_file: `${tlsFolder}/tls.key` },
    static_configs: [{ targets: hosts.map(({ clusterName }) => `${clusterName}:${CLIENT_PORT}`) }],
  };
  return { scrape_configs: [job] };
}
