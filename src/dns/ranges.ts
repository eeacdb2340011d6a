import { canonicalAddress, ipv4Bits, ipv6Bits, isIPv6 } from './address.js';

export interface Range {
  /** Any canonical address inside the range. */
  readonly address: string;
  readonly prefix: number;
}

/** Reads a CIDR, or a single address as the range that holds only itself. */
export function parseRange(text: string): Range | undefined {
  const [, written = '', length] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  const address = canonicalAddress(written);
  if (address === undefined) return undefined;
  const width = isIPv6(address) ? 128 : 32;
  const foldedBits = written.includes(':') ? 128 - width : 0;
  const prefix = length === undefined ? width : Number(length) - foldedBits;
  return prefix >= 0 && prefix <= width ? { address, prefix } : undefined;
}

export function parseRanges(texts: readonly string[]): Range[] {
  return texts.flatMap((text) => parseRange(text) ?? []);
}

export function rangeContains(range: Range, address: string): boolean {
  return (
    isIPv6(address) === isIPv6(range.address) &&
    networkOf(address, range.prefix) === networkOf(range.address, range.prefix)
  );
}

type Network = number | bigint;

function bitsOf(address: string): Network {
  return isIPv6(address) ? ipv6Bits(address) : ipv4Bits(address);
}

function leading(bits: Network, prefix: number): Network {
  if (typeof bits === 'bigint') return bits >> BigInt(128 - prefix);
  return prefix === 0 ? 0 : bits >>> (32 - prefix);
}

function networkOf(address: string, prefix: number): Network {
  return leading(bitsOf(address), prefix);
}

const NONE: readonly never[] = [];

/** Finds the ranges around an address in one look-up per distinct prefix length, however many ranges there are. */
export class RangeIndex<T> {
  readonly #ipv4 = new Map<number, Map<Network, T[]>>();
  readonly #ipv6 = new Map<number, Map<Network, T[]>>();

  add({ address, prefix }: Range, value: T): void {
    const family = this.#familyOf(address);
    const networks = family.get(prefix) ?? new Map<Network, T[]>();
    const network = networkOf(address, prefix);
    family.set(prefix, networks.set(network, [...(networks.get(network) ?? []), value]));
  }

  around(address: string): readonly T[] {
    let found: readonly T[] = NONE;
    let bits: Network | undefined;
    for (const [prefix, networks] of this.#familyOf(address)) {
      const values = networks.get(leading((bits ??= bitsOf(address)), prefix));
      if (values) found = found === NONE ? values : [...found, ...values];
    }
    return found;
  }

  #familyOf(address: string): Map<number, Map<Network, T[]>> {
    return isIPv6(address) ? this.#ipv6 : this.#ipv4;
  }
}
