import type { Store } from '../../cache/store.js';
import { isSameObject, keyOf, type ObjectRecord } from '../../meta/object.js';
import { type AddressSource, podsAt } from '../../model/addresses/holders.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { type PodRecord, pods } from '../../resources/core/pod.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';

/** A watch delivers a write moments after it was admitted, so few need to be remembered. */
const MAX_ADMITTED = { writes: 256, addresses: 50_000 };

/** One ready address in one object. Most need none of this, and have no entry. */
interface Listing {
  /** The object's resourceVersion when it came to list the address. Unset if that was before any foreign pod had it. */
  readonly listedAt?: number;
  /** The Endpoints that a slice mirrored at that time. Its labels can be changed later. */
  readonly mirrors?: string | undefined;
  /** Once settled for a namespace, it holds for that namespace's next pod too, as where pods keep their addresses. */
  settled?: { readonly owner: string; readonly isReuse: boolean };
}

/**
 * Tells which came first: an object's entry for an address, or another namespace's pod on it. It goes by what this
 * replica saw, in etcd's order, since a writer can reset any mark on the object itself.
 */
export class AddressHistory {
  /** The resourceVersion at which each address came to a pod, for those that this replica saw come. */
  readonly #acquiredAt = new Map<string, number>();
  readonly #listings = new Map<string, Map<string, Listing>>();
  readonly #admitted: AddressSource[] = [];
  #admittedAddresses = 0;

  constructor(private readonly store: Store) {}

  notePod(before: PodRecord | undefined, after: PodRecord | undefined): void {
    const [had, has] = [before ? pods.indexes.address(before) : [], after ? pods.indexes.address(after) : []];
    for (const address of had) if (podsAt(address, this.store).length === 0) this.#acquiredAt.delete(address);
    for (const address of has) {
      if (!after || had.includes(address)) continue;
      this.#acquiredAt.set(address, after.version);
      // The address is its lister's own again, so whatever follows is a new case.
      for (const source of this.#listings.size > 0 ? this.#listing(address) : [])
        if (source.namespace === after.namespace) this.#listings.get(keyOf(source))?.delete(address);
    }
  }

  noteSource(before: AddressSource | undefined, after: AddressSource | undefined): void {
    const known = before && this.#listings.get(keyOf(before));
    if (before) this.#listings.delete(keyOf(before));
    if (!after) return;
    const earlier = before?.uid === after.uid ? readyIn([before]) : undefined;
    let admitted: ReadonlySet<string> | undefined;
    const mirrors = after.kind === 'EndpointSlice' && after.mirrored ? after.service : undefined;
    const listings = new Map<string, Listing>();
    for (const address of readyIn([after])) {
      const kept = earlier?.has(address) && known?.get(address);
      if (kept) listings.set(address, kept);
      if (earlier?.has(address) || this.#hasOwnPod(after, address)) continue;
      admitted ??= readyIn(this.#admitted.filter((one) => isSameObject(one, after)));
      if (!admitted.has(address)) listings.set(address, { listedAt: after.version, mirrors });
    }
    if (listings.size > 0) this.#listings.set(keyOf(after), listings);
  }

  /**
   * For a write that was judged to take nothing from anyone. It counts as having come first, even if a pod got one of
   * its addresses just before it was stored. Otherwise a writer could list and unlist an address until that happens.
   */
  noteAdmitted(source: AddressSource): void {
    if (source.addresses.every(({ address }) => this.#hasOwnPod(source, address))) return;
    this.#admitted.push(source);
    this.#admittedAddresses += source.addresses.length;
    while (this.#admitted.length > MAX_ADMITTED.writes || this.#admittedAddresses > MAX_ADMITTED.addresses)
      this.#admittedAddresses -= this.#admitted.shift()?.addresses.length ?? 0;
  }

  /** Makes all that is so now count as having always been so. */
  forgetPods(): void {
    this.#acquiredAt.clear();
  }

  /** Whether the pod got the address after the entry was listed. `unseen` answers where both were there at the start. */
  isReuse(source: AddressSource, address: string, pod: PodRecord, unseen: () => boolean | undefined): boolean {
    const listings = this.#listings.get(keyOf(source)) ?? new Map<string, Listing>();
    const listing = listings.get(address) ?? {};
    // A mirrored entry may be younger than the pod though the original is older, so it stays only as long as that does.
    if (listing.mirrors !== undefined && !this.#isReadyIn(source.namespace, listing.mirrors, address)) return true;
    if (listing.settled?.owner === pod.namespace) return listing.settled.isReuse;
    const acquiredAt = this.#acquiredAt.get(address);
    const isReuse =
      acquiredAt === undefined ? listing.listedAt === undefined && unseen() : acquiredAt > (listing.listedAt ?? 0);
    if (isReuse === undefined) return false;
    listing.settled = { owner: pod.namespace, isReuse };
    this.#listings.set(keyOf(source), listings.set(address, listing));
    return isReuse;
  }

  #hasOwnPod({ namespace }: ObjectRecord, address: string): boolean {
    return this.store.byIndex(pods, 'address', address).some((pod) => pod.namespace === namespace);
  }

  /** Endpoints that the cache leaves out for their size may list anything. */
  #isReadyIn(namespace: string, name: string, address: string): boolean {
    const original = this.store.get(endpoints, namespace, name);
    if (!original) return false;
    const isIn = (index: 'named' | 'unnamed'): boolean =>
      this.store.byIndex(endpoints, index, address).includes(original);
    return original.leftOut !== undefined || isIn('named') || isIn('unnamed');
  }

  #listing(address: string): AddressSource[] {
    return [endpoints, endpointSlices].flatMap((resource) =>
      (['named', 'unnamed', 'silenced'] as const).flatMap((index): readonly AddressSource[] =>
        this.store.byIndex(resource, index, address),
      ),
    );
  }
}

function readyIn(sources: readonly AddressSource[]): ReadonlySet<string> {
  return new Set(
    sources.flatMap(({ addresses }) => addresses.filter(({ at }) => at.ready).map(({ address }) => address)),
  );
}
