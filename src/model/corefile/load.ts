// What CoreDNS does between reading a Corefile and listening: each plugin reads its lines, and zones get their ports.
import { groupBy } from '../../collections/group-by.js';
import { canonicalAddress } from '../../dns/address.js';
import { lifetimeOf } from './catalog.js';
import type { Container } from './container.js';
import { code, CorefileError, LimitError, lineOf } from './diagnostic.js';
import type { ParsedCorefile, ServerBlock } from './parse.js';
import type { Patterns } from './patterns.js';
import type { Backend } from './plugins/backends.js';
import { PLUGINS } from './plugins/index.js';
import type { Setup } from './plugins/plugin.js';
import type { Corefile, Plugins, ServedZone, Server } from './server.js';
import { type Directive, notInRelease, readDirectives } from './syntax.js';
import type { Token } from './tokens.js';
import { canBePluginName, escapedLineBreaks, unknownPlugin } from './unknown-plugin.js';
import { Release, type Version } from './version.js';
import { displayName, fqdn, parseZoneKey } from './zones.js';

export interface LoadOptions {
  readonly container: Container;
  readonly patterns: Patterns;
  /** The port of zones that name none, from `-dns.port`. Undefined if it is not known, which reads as 53. */
  readonly port?: number;
  /** Whether the build may have a plugin that is not CoreDNS's own. */
  readonly mayHavePlugin: (name: string) => boolean;
}

export interface Refusal {
  readonly error: CorefileError;
  /** The next release that may read the failing line differently, if any does. */
  readonly nextChange: Version | undefined;
}

const DEFAULT_PORTS = new Map([
  ['tls', 853],
  ['quic', 853],
  ['grpc', 443],
  ['https', 443],
  ['https3', 443],
]);

// One range stands for up to 128 reverse zones, and each zone is served on every address of `bind`.
const MOST_ZONES = 20_000;

/** @throws LimitError */
export function loadCorefile(parsed: ParsedCorefile, version: Version, options: LoadOptions): Corefile | Refusal {
  // Each step gets a Release of its own, so that a refusal knows which changes bear on it.
  let release = new Release(version);
  const step = (): Release => (release = new Release(version));
  try {
    const { blocks, ...rest } = parsed;
    for (const block of blocks) for (const words of block.directives.values()) checkPluginName(words, step(), options);
    checkSize(blocks);
    const servers = blocks.flatMap((block) => loadServer(block, step, options));
    step();
    checkOverlaps(servers);
    const unknownKeys = blocks.flatMap(({ keys }) => keys.filter(({ isUnknown }) => isUnknown));
    const served = servers.flatMap((server) => server.zones.map((zone) => ({ ...zone, server })));
    return { ...rest, version, servers, byZone: groupBy(served, ({ zone }) => zone), unknownKeys };
  } catch (error) {
    if (!(error instanceof CorefileError)) throw error;
    return { error, nextChange: release.nextChange };
  }
}

function checkPluginName(words: readonly [Token, ...Token[]], release: Release, { mayHavePlugin }: LoadOptions): void {
  const [name] = words;
  const lifetime = lifetimeOf(name.text);
  if (name.isUnknown === true || (lifetime && release.has(lifetime))) return;
  // A plugin that CoreDNS has dropped lives on outside it.
  const isOutside = lifetime ? lifetime.until !== undefined : canBePluginName(name.text);
  if (isOutside && mayHavePlugin(name.text)) return;
  throw lifetime ? notInRelease(name, lifetime, release) : unknownPlugin(words);
}

function checkSize(blocks: readonly ServerBlock[]): void {
  let zones = 0;
  for (const { keys, directives } of blocks) {
    const ranges = [keys, ...[...directives].filter(([name]) => name !== 'acl').map(([, words]) => words)].flat();
    const inRanges = ranges.reduce(
      (sum, { text }) => sum + 2 ** (-Number(/\d\/(\d{1,3})\b/.exec(text)?.[1] ?? 0) & 7) - 1,
      0,
    );
    zones += (keys.length + inRanges) * (directives.get('bind')?.length ?? 1);
    if (zones > MOST_ZONES) throw new LimitError(`it serves more than ${MOST_ZONES} zones`);
  }
}

function loadServer({ keys, directives: lines }: ServerBlock, step: () => Release, options: LoadOptions): Server[] {
  const [place] = keys;
  if (!place) return [];
  const zones = keys.flatMap((key) => (key.isUnknown ? [] : servedZones(key, step(), options.port)));
  // A block whose zones are unknown must still load, whatever they turn out to be.
  const names = zones.length > 0 ? zones.map(({ zone }) => fqdn(zone)) : ['.'];
  const root = lines.get('root')?.at(-1)?.text;
  let plugins: Plugins = {};
  const directives: Directive[][] = [];
  const backends: (readonly Backend[])[] = [];
  const unknown: Token[] = [];
  for (const [name, words] of lines) {
    const plugin = PLUGINS.get(name);
    if (!lifetimeOf(name) || words.some(({ isUnknown }) => isUnknown)) {
      unknown.push(words[0]);
    } else if (plugin) {
      const setup: Setup = { ...options, release: step(), zones: names, root };
      const [first, ...rest] = readDirectives(words, plugin.syntax(setup.release), setup.release);
      const loaded = first && plugin.setUp?.([first, ...rest], setup);
      plugins = { ...plugins, ...loaded };
      backends.push(loaded?.backends ?? []);
      directives.push(first ? [first, ...rest] : []);
    }
  }
  const external = lines.get('k8s_external')?.[0];
  if (external && !lines.has('kubernetes') && unknown.length === 0 && step().since('1.11.0')) {
    throw new CorefileError(
      external,
      '`k8s_external` needs `kubernetes` in its server block',
      'Move it to the block that has it.',
    );
  }
  return [{ place, zones, plugins: { ...plugins, backends: backends.flat() }, directives: directives.flat(), unknown }];
}

function servedZones(key: Token, release: Release, defaultPort = 53): ServedZone[] {
  // Older releases let a zone start with a dot, so that `.:53{` loads, and serves nothing.
  const isDotted = /^\.(?!:[+-]?\d+$)[^.]/.test(key.text) && !release.since('1.9.4');
  const parsed = parseZoneKey(key.text.slice(isDotted ? 1 : 0));
  const port = parsed?.port ?? DEFAULT_PORTS.get(parsed?.scheme ?? '') ?? defaultPort;
  if (!parsed) throw notAZone(key);
  if (port < 0 || port > 65535)
    throw new CorefileError(key, `there is no port ${port}`, 'Write a port from 1 to 65535, usually 53.');
  return parsed.zones.map((zone) => ({
    zone: isDotted ? `.${zone}` : zone !== fqdn(zone) && release.since('1.14.7') ? fqdn(zone) : zone,
    scheme: parsed.scheme,
    port,
    key,
  }));
}

function notAZone(key: Token): CorefileError {
  if (key.text.includes('\\n')) return escapedLineBreaks(key);
  const mended = key.text.replace(/^\.(?=[^:.])/, '').replace(/\{$/, ' {');
  const fix = mended === key.text ? 'Write it as in `.:53 {` or `corp.example:53 {`.' : `Write ${code(mended)}.`;
  return new CorefileError(key, `${code(key.text)} is not a zone with an optional port`, fix);
}

/** A zone may be served twice on a port only from different addresses, or under a `view`. */
function checkOverlaps(servers: readonly Server[]): void {
  const taken = new Map<string, Map<string, Token>>();
  for (const { zones, plugins, unknown } of servers) {
    if (unknown.some(({ text, isUnknown }) => text === 'bind' || text === 'view' || isUnknown)) continue;
    const hosts = plugins.bind?.hosts.map((host) => canonicalAddress(host) ?? host) ?? [''];
    for (const { zone, scheme, port, key } of zones) {
      const byHost = taken.get(`${scheme} ${zone} ${port}`) ?? new Map<string, Token>();
      taken.set(`${scheme} ${zone} ${port}`, byHost);
      for (const host of hosts) {
        const earlier = host === '' ? byHost.values().next().value : (byHost.get(host) ?? byHost.get(''));
        if (earlier && !(plugins.view && (host === '') === byHost.has(''))) {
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
