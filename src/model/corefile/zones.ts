// Names in this folder are as CoreDNS keeps them: lower case, with the final dot.
import { canonicalAddress, ipv4Bits, ipv6Bits, isIPv6 } from '../../dns/address.js';
import { parseRange, type Range } from '../../dns/ranges.js';
import type { Release } from './version.js';

export const ROOT = '.';

export function fqdn(name: string): string {
  return (name.endsWith('.') ? name : `${name}.`).toLowerCase();
}

/** A name as it stands in a message. */
export function displayName(name: string): string {
  return name === ROOT ? name : name.replace(/\.$/, '');
}

export function isInZone(name: string, zone: string): boolean {
  return zone === ROOT || name === zone || (name.endsWith(zone) && name[name.length - zone.length - 1] === '.');
}

/** The longest of the zones that holds the name. */
export function matchZone(name: string, zones: readonly string[]): string | undefined {
  let longest: string | undefined;
  for (const zone of zones) if (zone.length > (longest?.length ?? 0) && isInZone(name, zone)) longest = zone;
  return longest;
}

/** CoreDNS checks only the lengths of a name and its labels, so `}` and `*.example,` are names. */
export function isDomainName(text: string): boolean {
  if (text === ROOT) return true;
  const plain = text.replace(/\\(\d{3}|[^])/g, 'x').replace(/\.$/, '');
  if (text.length > 255 || plain.endsWith('\\')) return false;
  return plain.split('.').every((label) => label !== '' && Buffer.byteLength(label) < 64);
}

export function isReverseZone(zone: string): boolean {
  return isInZone(zone, 'in-addr.arpa.') || isInZone(zone, 'ip6.arpa.');
}

export function splitScheme(text: string): { scheme: string; rest: string } {
  const [prefix = '', scheme = 'dns'] = /^(dns|tls|grpc|https3?|quic|unix):\/\//.exec(text) ?? [];
  return { scheme, rest: text.slice(prefix.length) };
}

export interface ZoneKey {
  readonly scheme: string;
  /** A range of addresses stands for its reverse zones. Case is kept. */
  readonly zones: readonly string[];
  readonly port: number | undefined;
}

/** Reads `[SCHEME://]ZONE[:PORT]`. What follows the colon is part of the zone unless it is a number. */
export function parseZoneKey(text: string, release?: Release): ZoneKey | undefined {
  // Older releases let a zone start with a dot, so that `.:53{` and `.corp.example` load, and match nothing.
  if (/^\.(?!:[+-]?\d+$)[^.]/.test(text) && release?.since('1.9.4') === false) {
    const key = parseZoneKey(text.slice(1));
    return key && { ...key, zones: key.zones.map((zone) => `.${zone}`) };
  }
  const { scheme, rest } = splitScheme(text);
  const colon = rest.lastIndexOf(':');
  const hasPort = colon >= 0 && /^[+-]?\d{1,18}$/.test(rest.slice(colon + 1));
  const name = hasPort ? rest.slice(0, colon) : rest;
  if (rest.endsWith(':') || !isDomainName(name)) return undefined;
  const range = name.includes('/') ? parseRange(name) : undefined;
  const zones = range ? reverseZones(range) : [name.endsWith('.') ? name : `${name}.`];
  return { scheme, zones, port: hasPort ? Number(rest.slice(colon + 1)) : undefined };
}

/** The zones that a plugin's arguments name. CoreDNS drops those that it can't read. */
export function zonesOf(texts: readonly string[], release?: Release): string[] {
  return texts.flatMap((text) => parseZoneKey(text, release)?.zones.map(fqdn) ?? []);
}

export function reverseName(address: string): string {
  if (!isIPv6(address)) return `${address.split('.').reverse().join('.')}.in-addr.arpa.`;
  return reverseZones({ address, prefix: 128 })[0] ?? ROOT;
}

/** The address whose reverse name this is. */
export function addressOfReverseName(name: string): string | undefined {
  const labels = name.split('.').slice(0, -3).reverse();
  if (isInZone(name, 'in-addr.arpa.')) return canonicalAddress(labels.join('.'));
  if (!isInZone(name, 'ip6.arpa.') || labels.length !== 32) return undefined;
  return canonicalAddress(labels.join('').replace(/(.{4})(?!$)/g, '$1:'));
}

/** A range that ends inside a label is split into the zones of the next longer prefix. */
function reverseZones({ address, prefix }: Range): string[] {
  const [bits, width, step, suffix] = isIPv6(address)
    ? [ipv6Bits(address), 128, 4, 'ip6.arpa.']
    : [BigInt(ipv4Bits(address)), 32, 8, 'in-addr.arpa.'];
  const labels = Math.ceil(prefix / step);
  const spare = labels * step - prefix;
  const first = (bits >> BigInt(width - prefix)) << BigInt(spare);
  const labelOf = (network: bigint, index: number): string =>
    BigInt.asUintN(step, network >> BigInt(index * step)).toString(step === 4 ? 16 : 10);
  const parent = Array.from({ length: labels - 1 }, (_, i) => `${labelOf(first, i + 1)}.`).join('') + suffix;
  if (labels === 0) return [suffix];
  return Array.from({ length: 2 ** spare }, (_, i) => `${labelOf(first + BigInt(i), 0)}.${parent}`);
}
