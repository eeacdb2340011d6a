// What a Service, an Ingress or a Gateway says of the load balancer that its public names follow.
import { hostnamesIn, type Targets } from '../dns/targets.js';

export interface LoadBalancer {
  /** From its status or, until it has one, from the addresses that it asks for. */
  readonly targets: Targets;
  /** Its ingress, Gateway or load balancer class; empty for the default. */
  readonly className: string;
  /** Whether it changes its addresses. `perhaps` where it shows a hostname that says nothing of its provider. */
  readonly moves: 'yes' | 'perhaps' | 'no';
}

/** AWS puts the region after `elb` for network load balancers, and before it for classic and application ones. */
const NETWORK_LOAD_BALANCER = /\.elb\.[a-z]{2}(-[a-z]+)+-\d+\.amazonaws\.com(\.cn)?$/;
/** These stand for a fixed address too: OpenStack's, a local cluster's, Tailscale's and Global Accelerator's. */
const FIXED_ADDRESS = /(^|\.)(nip\.io|sslip\.io|localhost|ts\.net|awsglobalaccelerator\.com)$/;

/** What a status tells of whether the load balancer moves. */
export function movesByStatus(targets: Targets): LoadBalancer['moves'] {
  const [hostname] = hostnamesIn(targets);
  if (hostname === undefined || NETWORK_LOAD_BALANCER.test(hostname) || FIXED_ADDRESS.test(hostname)) return 'no';
  return hostname.includes('.elb.') ? 'yes' : 'perhaps';
}
