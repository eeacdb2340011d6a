import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../../collections/group-by.js';
import { type ApiClient, hasStatus } from '../index.js';
import { SharedReads } from '../shared-reads.js';
import { Bucket, bucketOf, type Conflict, hasLapsed, type Lease, LEASE_LABEL } from './bucket.js';

export { CapacityError, type Conflict, HOLD_SECONDS } from './bucket.js';

/** One write's addresses in one bucket, waiting for their turn. */
interface Ticket {
  readonly namespace: string;
  readonly addresses: readonly string[];
  readonly signal: AbortSignal;
  readonly resolve: (conflicts: Conflict[]) => void;
  readonly reject: (error: unknown) => void;
}

const CALL = { timeoutMs: 4000 };

/**
 * Settles which of two namespaces gets an address that both name at once, by compare-and-swap on a fixed set of
 * Leases. Nothing is released early: another replica may not have seen the winner's object yet.
 */
export class Reservations {
  readonly #path: string;
  readonly #queues = new Map<string, Ticket[]>();
  readonly #leases: SharedReads<Lease[]>;

  constructor(
    private readonly client: ApiClient,
    ownNamespace: string,
  ) {
    this.#path = `/apis/coordination.k8s.io/v1/namespaces/${ownNamespace}/leases`;
    const query = { labelSelector: LEASE_LABEL };
    const list = async () => (await client.get<{ items: Lease[] }>(this.#path, { ...CALL, query })).items;
    this.#leases = new SharedReads(list, { concurrent: 1, waiting: 1, spacingMs: 20 });
  }

  /** What `reserve` would answer, without reserving. */
  async check(namespace: string, addresses: readonly string[]): Promise<Conflict[]> {
    const buckets = byBucket(addresses);
    const leases = await this.#leases.read('all');
    return buckets.flatMap(([name, wanted]) => {
      const lease = leases.find(({ metadata }) => metadata.name === name) ?? { metadata: { name } };
      return new Bucket(lease, this.client.now()).check(namespace, wanted);
    });
  }

  /** Reserves canonical addresses for a namespace. It has them all if no conflict is returned. */
  async reserve(namespace: string, addresses: readonly string[], signal: AbortSignal): Promise<Conflict[]> {
    const buckets = byBucket(addresses);
    // A write that has already lost should not tie up its other addresses.
    const known = buckets.length > 1 ? await this.check(namespace, addresses) : [];
    if (known.length > 0) return known;

    // Everyone goes through the buckets in one order and stops at the first loss. So the first bucket that two writes
    // contest decides between them, and they cannot each win a part.
    for (const [name, wanted] of buckets) {
      const conflicts = await new Promise<Conflict[]>((resolve, reject) => {
        this.#enqueue(name, { namespace, addresses: wanted, signal, resolve, reject });
      });
      if (conflicts.length > 0) return conflicts;
    }
    return [];
  }

  /** Deletes the Leases that hold nothing any more. */
  async sweep(): Promise<void> {
    for (const lease of await this.#leases.read('all')) {
      if (!hasLapsed(lease, this.client.now())) continue;
      const { name, resourceVersion } = lease.metadata;
      try {
        await this.client.delete(`${this.#path}/${name}`, { ...CALL, preconditions: { resourceVersion } });
      } catch (error) {
        if (!hasStatus(error, 404, 409)) throw error;
      }
    }
  }

  #enqueue(name: string, ticket: Ticket): void {
    const queue = this.#queues.get(name);
    if (queue) queue.push(ticket);
    else void this.#serve(name, [ticket]);
  }

  // A bucket has one call under way at a time. All who arrive meanwhile share the next write.
  async #serve(name: string, queue: Ticket[]): Promise<void> {
    this.#queues.set(name, queue);
    while (queue.length > 0) {
      const batch = queue.splice(0);
      try {
        await this.#commit(name, batch);
      } catch (error) {
        if (hasStatus(error, 409, 429)) {
          for (const ticket of batch) if (ticket.signal.aborted) ticket.reject(error);
          queue.unshift(...batch.filter((ticket) => !ticket.signal.aborted));
          await sleep(error.retryAfterMs ?? Math.random() * 20);
        } else {
          for (const ticket of batch) ticket.reject(error);
        }
      }
    }
    this.#queues.delete(name);
  }

  async #commit(name: string, batch: Ticket[]): Promise<void> {
    const stored = await this.client.find<Lease>(`${this.#path}/${name}`, CALL);
    const bucket = new Bucket(stored ?? { metadata: { name } }, this.client.now());
    const outcomes = batch.map((ticket) => {
      try {
        ticket.signal.throwIfAborted();
        return { ticket, conflicts: bucket.take(ticket.namespace, ticket.addresses) };
      } catch (error) {
        return { ticket, error };
      }
    });
    if (outcomes.some(({ conflicts }) => conflicts?.length === 0)) {
      if (stored) await this.client.update(`${this.#path}/${name}`, bucket.toLease(), CALL);
      else await this.client.create(this.#path, bucket.toLease(), CALL);
    }
    // Losers hear only now too: the write that beat them may have been in this batch, and might have failed.
    for (const { ticket, conflicts, error } of outcomes) {
      if (conflicts) ticket.resolve(conflicts);
      else ticket.reject(error);
    }
  }
}

function byBucket(addresses: readonly string[]): [string, string[]][] {
  return [...groupBy(new Set(addresses), bucketOf)].sort(([a], [b]) => (a < b ? -1 : 1));
}
