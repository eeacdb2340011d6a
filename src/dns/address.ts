// Addresses are parsed by hand because they must read exactly as Kubernetes reads them: leading zeros are decimal,
// short forms such as 10.1 are invalid, and only ::ffff:a.b.c.d folds to IPv4. The usual libraries differ on all three.

const OCTET = '(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const CANONICAL_IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);
const LOOSE_IPV4 = /^\d+\.\d+\.\d+\.\d+$/;
const GROUP = /^0*[0-9a-f]{1,4}$/i;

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
  const parts = text.split(':');
  // `::` at either end leaves two empty parts, and in the middle one.
  if (text.startsWith('::')) parts.shift();
  if (text.endsWith('::')) parts.pop();
  const groups: number[] = [];
  let gap = -1;
  for (const [index, part] of parts.entries()) {
    const [a, b = 0, c = 0, d = 0] = (index === parts.length - 1 && parseOctets(part)) || [];
    if (a !== undefined) groups.push(a * 256 + b, c * 256 + d);
    else if (GROUP.test(part)) groups.push(parseInt(part, 16));
    else if (part === '' && gap < 0) gap = groups.length;
    else return undefined;
  }
  if (gap < 0) return groups.length === 8 ? groups : undefined;
  if (groups.length >= 8 || !text.includes('::')) return undefined;
  const whole = [0, 0, 0, 0, 0, 0, 0, 0];
  groups.forEach((group, index) => (whole[index < gap ? index : 8 - groups.length + index] = group));
  return whole;
}

function formatGroups(groups: readonly number[]): string {
  let [start, longest, run] = [0, 0, 0];
  groups.forEach((group, index) => {
    run = group === 0 ? run + 1 : 0;
    if (run > longest) [start, longest] = [index - run + 1, run];
  });
  if (start === 0 && longest === 5 && groups[5] === 0xffff) {
    return groups
      .slice(6)
      .flatMap((group) => [group >> 8, group & 0xff])
      .join('.');
  }
  const hex = groups.map((group) => group.toString(16));
  return longest < 2 ? hex.join(':') : `${hex.slice(0, start).join(':')}::${hex.slice(start + longest).join(':')}`;
}
