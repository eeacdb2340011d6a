// A LoadBalancer Service's load balancer, as its provider's annotations describe it.
import { canonicalAddresses } from '../../dns/address.js';
import { NO_TARGETS, type Targets, targetsFrom } from '../../dns/targets.js';
import { type LoadBalancer, movesByStatus } from '../load-balancer.js';

export interface ServiceLoadBalancer extends LoadBalancer {
  /** Services with one key are given one address, as for TCP and UDP. Empty if it has none. */
  readonly sharingKey: string;
}

interface Given {
  readonly annotations: Readonly<Record<string, string>>;
  readonly className: string;
  readonly loadBalancerIP: string;
  readonly status: readonly {
    readonly ip?: string | null | undefined;
    readonly hostname?: string | null | undefined;
  }[];
}

const AWS = 'service.beta.kubernetes.io/aws-load-balancer-';
const AWS_NETWORK_CLASSES = ['service.k8s.aws/nlb', 'eks.amazonaws.com/nlb'];
/** Only network load balancers take these. */
const AWS_NETWORK_KEYS = ['nlb-target-type', 'eip-allocations', 'private-ipv4-addresses'].map((key) => AWS + key);

/** These put a name of the user's into the status, in place of a fixed address. */
const OWN_HOSTNAME_KEYS = [
  'service.beta.kubernetes.io/do-loadbalancer-hostname',
  'load-balancer.hetzner.cloud/hostname',
  'loadbalancer.openstack.org/hostname',
];

const ADDRESS_KEYS = [
  'metallb.io/loadBalancerIPs',
  'metallb.universe.tf/loadBalancerIPs',
  'lbipam.cilium.io/ips',
  'io.cilium/lb-ipam-ips',
  'kube-vip.io/loadbalancerIPs',
  'service.beta.kubernetes.io/azure-load-balancer-ipv4',
];

const SHARING_KEYS = [
  'metallb.io/allow-shared-ip',
  'metallb.universe.tf/allow-shared-ip',
  'lbipam.cilium.io/sharing-key',
  'io.cilium/lb-ipam-sharing-key',
  'service.beta.kubernetes.io/azure-pip-name',
];

export function serviceLoadBalancer(given: Given): ServiceLoadBalancer {
  const reported = targetsFrom(given.status.flatMap(({ ip, hostname }) => [ip, hostname]));
  return {
    targets: reported.size > 0 ? reported : requestedTargets(given),
    className: given.className,
    moves: moves(given, reported),
    direct: true,
    sharingKey: firstOf(SHARING_KEYS, given),
  };
}

function requestedTargets(given: Given): Targets {
  const hostname = firstOf(OWN_HOSTNAME_KEYS, given);
  if (hostname !== '') return targetsFrom([hostname]);
  const addresses = firstOf(ADDRESS_KEYS, given) || given.loadBalancerIP;
  return addresses === '' ? NO_TARGETS : targetsFrom(canonicalAddresses(addresses.replaceAll(' ', '').split(',')));
}

function moves(given: Given, reported: Targets): LoadBalancer['moves'] {
  if (isNetworkLoadBalancer(given) || firstOf(OWN_HOSTNAME_KEYS, given) !== '') return 'no';
  if (reported.size > 0) return movesByStatus(reported);
  // Only the AWS Load Balancer Controller reads `scheme`, and it makes network load balancers.
  if (given.className !== '' || firstOf([`${AWS}scheme`], given) !== '') return 'no';
  // AWS then makes a classic one, unless that controller's webhook sets the class. Charts annotate for every cloud.
  return firstOf([`${AWS}internal`, `${AWS}type`], given) === '' ? 'no' : 'perhaps';
}

function isNetworkLoadBalancer(given: Given): boolean {
  return (
    AWS_NETWORK_CLASSES.includes(given.className) ||
    ['nlb', 'nlb-ip', 'external'].includes(firstOf([`${AWS}type`], given)) ||
    firstOf(AWS_NETWORK_KEYS, given) !== ''
  );
}

function firstOf(keys: readonly string[], { annotations }: Given): string {
  // A longer value is invalid, and must not fill the cache.
  return keys.map((key) => annotations[key]).find((value) => value && value.length <= 253) ?? '';
}
