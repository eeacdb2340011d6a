// Addresses are parsed by hand because they must read exactly as Kubernetes reads them: leading zeros are decimal,
// short forms such as 10.1 are invalid, and only ::ffff:a.b.c.d folds to IPv4. The usual libraries differ on all three.

const OCTET = '(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const CANONICAL_IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);
const LOOSE_IPV4 = /^\d+\.\d+\.\d+\.\d+$/;
const HEX = /^[0-9a-f]+$/i;

/** The one spelling by which an address is compared, or undefined if the text is no IP address. */
export function canonicalAddress(text: string): string | undefined {
  if (CANONICAL_IPV4.test(text)) return text;
  if (!text.includes(':')) return parseOctets(text)?.join('.');
  const groups = parseGroups(text);
  return groups && formatGroups(groups);
}

export function canonicalAddresses(texts: readonly (string | null | undefined)[]): string[] {
  const addresses = new Set<string>();
  for (const text of texts) {
    const address = canonicalAddress(text ?? '');
    if (address !== undefined) addresses.add(address);
  }
  return [...addresses];
}

export function isIPv6(canonical: string): boolean {
  return canonical.includes(':');
}

/** The 32 bits of a canonical IPv4 address. */
export function ipv4Bits(canonical: string): number {
  let bits = 0;
  let octet = 0;
  for (let i = 0; i < canonical.length; i++) {
    const digit = canonical.charCodeAt(i) - 48;
    if (digit < 0) [bits, octet] = [bits * 256 + octet, 0];
    else octet = octet * 10 + digit;
  }
  return bits * 256 + octet;
}

/** The 128 bits of a canonical IPv6 address. */
export function ipv6Bits(canonical: string): bigint {
  return (parseGroups(canonical) ?? []).reduce((bits, group) => (bits << 16n) | BigInt(group), 0n);
}

function parseOctets(text: string): number[] | undefined {
  if (!LOOSE_IPV4.test(text)) return undefined;
  const octets = text.split('.').map(Number);
  return octets.every((octet) => octet <= 255) ? octets : undefined;
}

function parseGroups(text: string): number[] | undefined {
  const tailStart = text.lastIndexOf(':') + 1;
  const embedded = parseOctets(text.slice(tailStart))?.join('.');
  const bits = embedded === undefined ? undefined : ipv4Bits(embedded);
  const hex =
    bits === undefined
      ? text
      : `${text.slice(0, tailStart)}${(bits >>> 16).toString(16)}:${(bits & 0xffff).toString(16)}`;

  const [head, tail, ...extra] = hex.split('::').map((half) => (half === '' ? [] : half.split(':').map(parseGroup)));
  if (head === undefined || extra.length > 0) return undefined;
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (tail === undefined ? missing !== 0 : missing < 1) return undefined;
  const groups = [...head, ...new Array<number>(missing).fill(0), ...(tail ?? [])];
  return groups.every((group) => group <= 0xffff) ? groups : undefined;
}

function parseGroup(text: string): number {
  return HEX.test(text) ? parseInt(text, 16) : Infinity;
}

function formatGroups(groups: readonly number[]): string {
  const hex = groups.map((group) => group.toString(16));
  if (hex.join(':').startsWith('0:0:0:0:0:ffff:')) {
    return groups
      .slice(6)
      .flatMap((group) => [group >> 8, group & 0xff])
      .join('.');
  }
  let longest = { start: 0, length: 0 };
  let run = 0;
  for (const [i, group] of groups.entries()) {
    run = group === 0 ? run + 1 : 0;
    if (run > longest.length) longest = { start: i - run + 1, length: run };
  }
  if (longest.length < 2) return hex.join(':');
  return `${hex.slice(0, longest.start).join(':')}::${hex.slice(longest.start + longest.length).join(':')}`;
}
