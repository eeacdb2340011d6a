import { canonicalAddress, isIPv6 } from '../../dns/address.js';
import { canonicalName } from '../../dns/names.js';
import { type Host, sansOf } from './hosts.js';
import { KubeadmConfigError, KubeadmDocument, SAN_FIELDS } from './kubeadm-config.js';
import { sanMatches } from './peer-check.js';

/** One host's copy of a shared kubeadm configuration. Of the SANs in it, those that fit another host are dropped. */
export function configFor(host: Host, hosts: readonly Host[], shared: string): string {
  const documents = KubeadmDocument.parseAll(shared);
  const ofKind = (kind: string): KubeadmDocument | undefined => documents.find((one) => one.text('kind') === kind);
  const cluster = ofKind('ClusterConfiguration');
  const apiVersion = cluster?.text('apiVersion') ?? '';
  if (!cluster || !/^kubeadm\.k8s\.io\/\w+$/.test(apiVersion))
    throw new KubeadmConfigError("it has no ClusterConfiguration of kubeadm's");
  if (cluster.has('etcd', 'external'))
    throw new KubeadmConfigError('its etcd is external, so kubeadm issues no certificate for it');

  const foreign = hosts.filter((other) => other !== host).flatMap(sansOf);
  // Both are read first, as one may be an alias of the other.
  for (const [field, list] of SAN_FIELDS.map((one) => [one, cluster.list('etcd', 'local', one)] as const)) {
    const given = list.map((san) => canonicalAddress(san) ?? canonicalName(san));
    const kept = given.filter((san) => !foreign.some((name) => sanMatches(san, name)));
    cluster.set(['etcd', 'local', field], [...new Set([...sansOf(host), ...kept])]);
  }

  // kubeadm adds these two to the SANs, and would otherwise take them from the machine that it runs on.
  if (!ofKind('InitConfiguration'))
    documents.unshift(...KubeadmDocument.parseAll(`apiVersion: ${apiVersion}\nkind: InitConfiguration\n`));
  const init = ofKind('InitConfiguration');
  const family = isIPv6(
    init?.text('localAPIEndpoint', 'advertiseAddress') ??
      cluster.text('networking', 'serviceSubnet')?.split(',')[0] ??
      '',
  );
  const address = host.addresses.find((one) => isIPv6(one) === family) ?? host.addresses[0];
  init?.set(['nodeRegistration', 'name'], host.nodeName);
  init?.set(['localAPIEndpoint', 'advertiseAddress'], address);
  const join = ofKind('JoinConfiguration');
  if (join?.has('controlPlane')) {
    join.set(['nodeRegistration', 'name'], host.nodeName);
    join.set(['controlPlane', 'localAPIEndpoint', 'advertiseAddress'], address);
  }
  return KubeadmDocument.print(documents);
}
