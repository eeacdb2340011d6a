// What a Service, an Ingress or a Gateway says of the load balancer that its public names follow.
import { hostnamesIn, type Targets } from '../dns/targets.js';

export interface LoadBalancer {
  /** From its status or, until it has one, from the addresses that it asks for. */
  readonly targets: Targets;
  /** Its ingress, Gateway or load balancer class; empty for the default. */
  readonly className: string;
  /** Whether it changes its addresses. Only its status can prove that: a class or an annotation says `perhaps`. */
  readonly moves: 'yes' | 'perhaps' | 'no';
  /** It is the object's own, with no ingress controller or Gateway in between. */
  readonly direct?: true;
}

/** AWS puts the region after `elb` for a network load balancer, in every partition. */
const NETWORK_LOAD_BALANCER = /\.elb\.[a-z]+(-[a-z]+)+-\d+\./;
/** A classic or an application load balancer: `NAME-NUMBER.REGION.elb.`, and the partition's domain. */
const MOVING_LOAD_BALANCER = /-\d+\.elb\./;
/** These stand for a fixed address: OpenStack's, a local cluster's, Tailscale's and Global Accelerator's. */
const FIXED_ADDRESS = /(^|\.)(nip\.io|sslip\.io|localhost|ts\.net|awsglobalaccelerator\.com)$/;
/** So does a name that spells out its address, as Scaleway's and Linode's do. */
const SPELLS_ADDRESS = /(^|[-.])(\d{1,3}[-.]){3}\d{1,3}\./;

/** What a status tells of whether the load balancer moves. Of several, the pinned addresses may be any one's. */
export function movesByStatus(targets: Targets): LoadBalancer['moves'] {
  const all = hostnamesIn(targets).map(movesByHostname);
  if (all.length === 0 || all.includes('no')) return 'no';
  return all.includes('perhaps') ? 'perhaps' : 'yes';
}

function movesByHostname(hostname: string): LoadBalancer['moves'] {
  if (NETWORK_LOAD_BALANCER.test(hostname) || FIXED_ADDRESS.test(hostname)) return 'no';
  if (MOVING_LOAD_BALANCER.test(hostname)) return 'yes';
  return SPELLS_ADDRESS.test(hostname) ? 'no' : 'perhaps';
}
