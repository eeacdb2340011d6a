// The keys of server blocks: which zones CoreDNS serves, and on which ports.
import { canonicalAddress } from '../../dns/address.js';
import { code, CorefileError, LimitError, lineOf } from './diagnostic.js';
import type { ServerBlock } from './parse.js';
import type { ServedZone, Server } from './server.js';
import type { Token } from './tokens.js';
import { escapedLineBreaks } from './unknown-plugin.js';
import type { Release } from './version.js';
import { displayName, fqdn, parseZoneKey } from './zones.js';

const DEFAULT_PORTS = new Map([
  ['tls', 853],
  ['quic', 853],
  ['grpc', 443],
  ['https', 443],
  ['https3', 443],
]);

// One range stands for up to 128 reverse zones, and each zone is served on every address of `bind`.
const MOST_ZONES = 3000;

/** Counts ahead, so that no range is expanded in a file that is past the limit. */
export function checkZoneCount(blocks: readonly ServerBlock[]): void {
  let zones = 0;
  for (const { keys, directives } of blocks) {
    // The ranges of an acl are clients, and not zones.
    const words = [...keys, ...[...directives].flatMap(([name, its]) => (name === 'acl' ? [] : its))];
    const count = words.reduce((sum, { text }) => sum + mostZonesOf(text) - 1, keys.length);
    zones += count * (directives.get('bind')?.length ?? 1);
    if (zones > MOST_ZONES) throw new LimitError(`it serves more than ${MOST_ZONES} zones`);
  }
}

function mostZonesOf(word: string): number {
  const prefix = Number(/\/(\d{1,3})\b/.exec(word)?.[1] ?? 0);
  const bitsToWholeOctet = (8 - (prefix % 8)) % 8;
  return 2 ** bitsToWholeOctet;
}

export function servedZones(key: Token, release: Release, defaultPort = 53): ServedZone[] {
  const parsed = parseZoneKey(key.text, release);
  const port = parsed?.port ?? DEFAULT_PORTS.get(parsed?.scheme ?? '') ?? defaultPort;
  if (!parsed) throw notAZone(key);
  if (port < 0 || port > 65535)
    throw new CorefileError(key, `there is no port ${port}`, 'Write a port from 1 to 65535, usually 53.');
  const zones = release.since('1.14.7') ? parsed.zones.map(fqdn) : parsed.zones;
  return zones.map((zone) => ({ zone, scheme: parsed.scheme, port, key }));
}

function notAZone(key: Token): CorefileError {
  if (key.text.includes('\\n')) return escapedLineBreaks(key);
  const mended = key.text.replace(/^\.(?=[^:.])/, '').replace(/\{$/, ' {');
  const fix = mended === key.text ? 'Write it as in `.:53 {` or `corp.example:53 {`.' : `Write ${code(mended)}.`;
  return new CorefileError(key, `${code(key.text)} is not a zone with an optional port`, fix);
}

/** A zone may be served twice on a port only from different addresses, or under a `view`. */
export function checkOverlaps(servers: readonly Server[]): void {
  const taken = new Map<string, Map<string, Token>>();
  for (const { zones, plugins, unknown } of servers) {
    if (unknown.some(({ text, isUnknown }) => text === 'bind' || text === 'view' || isUnknown)) continue;
    const hosts = plugins.bind?.hosts.map((host) => canonicalAddress(host) ?? host) ?? [''];
    for (const { zone, scheme, port, key } of zones) {
      const byHost = taken.get(`${scheme} ${zone} ${port}`) ?? new Map<string, Token>();
      taken.set(`${scheme} ${zone} ${port}`, byHost);
      for (const host of hosts) {
        const earlier = host === '' ? byHost.values().next().value : (byHost.get(host) ?? byHost.get(''));
        const isRepeat = byHost.has(host);
        if (earlier && !(plugins.view && isRepeat)) {
          throw servedTwice(key, earlier, `${displayName(zone)}:${port}`);
        }
        if (!plugins.view) byHost.set(host, key);
      }
    }
  }
}

function servedTwice(key: Token, earlier: Token, zone: string): CorefileError {
  if (key.text.includes('\\n')) return escapedLineBreaks(key);
  return new CorefileError(
    key,
    `${code(zone)} is already served by ${lineOf(earlier, key)}`,
    'Merge the two blocks, or name another zone.',
  );
}
