import { toYaml } from '../../manifest/write.js';
import type { ObjectRef } from '../../meta/object.js';
import { otherServices, type Role, type Sans, sansFor } from '../../model/etcd/sans.js';
import { pods } from '../../resources/core/pod.js';
import { services } from '../../resources/core/service.js';
import { warn } from '../../telemetry/warn.js';
import { toJson } from '../../text/escape.js';
import type { CommonOptions } from '../options.js';
import { choosePolicy } from '../policy.js';
import { loadState } from '../state.js';

const FORMATS = {
  list: ({ dnsNames, ipAddresses }: Sans) => `${[...dnsNames, ...ipAddresses].join('\n')}\n`,
  openssl: ({ dnsNames, ipAddresses }: Sans) =>
    `subjectAltName=${[...dnsNames.map((name) => `DNS:${name}`), ...ipAddresses.map((address) => `IP:${address}`)].join(',')}\n`,
  cfssl: ({ dnsNames, ipAddresses }: Sans) => toJson({ hosts: [...dnsNames, ...ipAddresses] }),
  'cert-manager': ({ dnsNames, ipAddresses }: Sans) =>
    toYaml({ dnsNames, ...(ipAddresses.length > 0 && { ipAddresses }) }),
};

export interface SansOptions extends CommonOptions {
  readonly role: Role;
  readonly services?: readonly string[];
  readonly output: keyof typeof FORMATS;
}

export async function printSans({ namespace, name }: Omit<ObjectRef, 'kind'>, options: SansOptions): Promise<void> {
  const policy = await choosePolicy(options);
  const { clusterDomain } = policy;
  const cache = await loadState(options, policy, { resources: [services, pods], namespace, onlyNamespace: true });
  const peer = cache.get(services, namespace, name);
  // Certificates are often needed before an operator makes the Service.
  if (!peer) warn(`there is no Service ${namespace}/${name} yet, so the other Services on its pods could not be found`);
  else if (!peer.headless) warn(`Service ${namespace}/${name} is not headless; is it the peer Service?`);
  const others = [...(peer ? otherServices(peer, cache) : []), ...(options.services ?? [])];
  process.stdout.write(FORMATS[options.output](sansFor(options.role, { namespace, name }, others, clusterDomain)));
}
