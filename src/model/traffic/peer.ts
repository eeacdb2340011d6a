// One end of a connection, as far as it is known.
import { ipv4Bits, ipv6Bits, isIPv6 } from '../../dns/address.js';
import type { Labels } from '../../meta/selectors.js';

export type IPFamily = 'IPv4' | 'IPv6';

export interface Port {
  readonly protocol: string;
  readonly port: number;
}

/** A Service that has the endpoint behind it, with the ports that it forwards to. */
export interface BackedService {
  readonly namespace: string;
  readonly name: string;
  readonly labels: Labels;
  readonly targetPorts: readonly Port[];
}

/** A field that is absent is unknown, and so is every match that depends on it. */
export interface Peer {
  /** Only a `pod` has a network of its own. No selector finds the others, and no policy applies to them. */
  readonly role: 'pod' | 'node' | 'node-local-cache' | 'api-server' | 'outside';
  /** The family that the connection uses. */
  readonly family: IPFamily;
  /** From `addressNumbers`. Replicas share one endpoint, so there may be several. */
  readonly addresses?: readonly bigint[] | undefined;
  readonly namespace?: string | undefined;
  readonly namespaceLabels?: Labels | undefined;
  readonly labels?: Labels | undefined;
  /** It stands for pods yet to be made, whose `CONTROLLER_LABELS` are unknown. */
  readonly isTemplate?: boolean;
  readonly serviceAccount?: string | undefined;
  readonly services?: readonly BackedService[] | undefined;
}

/** The labels that controllers add to a pod beyond those of its template. */
export const CONTROLLER_LABELS: ReadonlySet<string> = new Set([
  'apps.kubernetes.io/pod-index',
  'batch.kubernetes.io/controller-uid',
  'batch.kubernetes.io/job-completion-index',
  'batch.kubernetes.io/job-name',
  'controller-revision-hash',
  'controller-uid',
  'job-name',
  'pod-template-generation',
  'pod-template-hash',
  'statefulset.kubernetes.io/pod-name',
]);

export function familyOf(addressOrRange: string): IPFamily {
  return isIPv6(addressOrRange) ? 'IPv6' : 'IPv4';
}

export function addressNumber(canonical: string): bigint {
  return isIPv6(canonical) ? ipv6Bits(canonical) : BigInt(ipv4Bits(canonical));
}

/** The addresses of one family, in ascending order, or undefined if there is none. */
export function addressNumbers(addresses: readonly string[], family: IPFamily): bigint[] | undefined {
  const numbers = addresses.filter((address) => familyOf(address) === family).map(addressNumber);
  return numbers.length > 0 ? numbers.sort((a, b) => (a < b ? -1 : 1)) : undefined;
}
