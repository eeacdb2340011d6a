import { createHash } from 'node:crypto';

// The stored format. Replicas of different versions share these Leases, so none of this may change within version 1.
const VERSION = 1;
const BUCKETS = 16;
const ANNOTATION = 'dnsguard.io/reservations';
export const LEASE_LABEL = 'dnsguard.io/reservations';

/**
 * A reservation must last until every replica that may still answer has seen the object. The API server gives up on
 * a write after 34 s, a cache answers until it is 30 s old, and a review takes up to 8 s. Of the other 18 s, 10 are
 * for noticing a watch that has stalled, and 8 for the difference between API servers' clocks.
 */
export const HOLD_SECONDS = 90;

// With the longest names and addresses, a full bucket still fits the 256 KiB allowed for an object's annotations.
const BUCKET_CAPACITY = 2000;
const NAMESPACE_SHARE = 400;

export interface Lease {
  readonly metadata: {
    readonly name: string;
    readonly resourceVersion?: string;
    readonly labels?: Record<string, string>;
    readonly annotations?: Record<string, string>;
  };
  readonly spec?: { readonly renewTime?: string; readonly leaseDurationSeconds?: number };
}

/** An address that another namespace has reserved. */
export interface Conflict {
  readonly address: string;
  readonly namespace: string;
  readonly secondsLeft: number;
}

/** Namespace, then address, then the Unix time in seconds at which the reservation ends. */
type Held = Record<string, Record<string, number>>;

export class CapacityError extends Error {}

export function bucketOf(address: string): string {
  const index = createHash('sha256').update(address).digest().readUInt8(0) % BUCKETS;
  return `dnsguard-reservations-${index.toString(16)}`;
}

/** Whatever its format, a Lease holds nothing once its own duration has passed. */
export function hasLapsed({ spec }: Lease, nowMs: number): boolean {
  return !(Date.parse(spec?.renewTime ?? '') + (spec?.leaseDurationSeconds ?? 0) * 1000 > nowMs);
}

/** The reservations of one Lease that are in force at one moment. */
export class Bucket {
  readonly #holders = new Map<string, { namespace: string; until: number }>();
  readonly #now: number;

  constructor(
    private readonly lease: Lease,
    nowMs: number,
  ) {
    this.#now = Math.floor(nowMs / 1000);
    if (hasLapsed(lease, nowMs)) return;
    for (const [namespace, addresses] of Object.entries(decode(lease))) {
      for (const [address, until] of Object.entries(addresses)) {
        if (until > this.#now) this.#holders.set(address, { namespace, until });
      }
    }
  }

  /** What stands in the way of this claim. Throws if nothing does, but there is no room for it. */
  check(namespace: string, addresses: readonly string[]): Conflict[] {
    const conflicts = addresses.flatMap((address) => {
      const holder = this.#holders.get(address);
      if (!holder || holder.namespace === namespace) return [];
      return { address, namespace: holder.namespace, secondsLeft: holder.until - this.#now };
    });
    if (conflicts.length > 0) return conflicts;

    const added = addresses.filter((address) => !this.#holders.has(address)).length;
    const own = [...this.#holders.values()].filter((holder) => holder.namespace === namespace).length;
    if (own + added > NAMESPACE_SHARE) {
      throw new CapacityError(
        `namespace ${namespace} may give hostnames to about ${NAMESPACE_SHARE * BUCKETS} new addresses outside the cluster in ${HOLD_SECONDS} s`,
      );
    }
    if (this.#holders.size + added > BUCKET_CAPACITY) {
      throw new CapacityError(`too many addresses outside the cluster got a hostname in the last ${HOLD_SECONDS} s`);
    }
    return [];
  }

  /** Takes all of the addresses, or none. A namespace's own reservations start afresh. */
  take(namespace: string, addresses: readonly string[]): Conflict[] {
    const conflicts = this.check(namespace, addresses);
    if (conflicts.length > 0) return conflicts;
    for (const address of addresses) this.#holders.set(address, { namespace, until: this.#now + HOLD_SECONDS });
    return [];
  }

  /** Keeps the resourceVersion that was read, which makes the write a compare-and-swap. */
  toLease(): Lease & { apiVersion: string; kind: string } {
    // Without a prototype, since `constructor` is a valid name for a namespace.
    const held = Object.create(null) as Held;
    let lastEnd = this.#now + HOLD_SECONDS;
    for (const [address, { namespace, until }] of this.#holders) {
      (held[namespace] ??= {})[address] = until;
      lastEnd = Math.max(lastEnd, until);
    }
    const { metadata } = this.lease;
    return {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: {
        ...metadata,
        labels: { ...metadata.labels, [LEASE_LABEL]: 'true' },
        annotations: { ...metadata.annotations, [ANNOTATION]: JSON.stringify({ version: VERSION, held }) },
      },
      spec: {
        renewTime: new Date(this.#now * 1000).toISOString().replace('Z', '000Z'),
        leaseDurationSeconds: lastEnd - this.#now,
      },
    };
  }
}

function decode({ metadata }: Lease): Held {
  try {
    const { version, held } = JSON.parse(metadata.annotations?.[ANNOTATION] ?? '') as { version: unknown; held?: Held };
    if (version === VERSION && held) return held;
  } catch {
    // Reported below. To overwrite it could hand out an address twice, and it lapses by itself.
  }
  throw new Error(`Lease ${metadata.name} is not in version ${VERSION} of the reservation format`);
}
