// What CoreDNS does between reading a Corefile and listening: each plugin reads its lines, and zones get their ports.
import { groupBy } from '../../collections/group-by.js';
import { lifetimeOf } from './catalog.js';
import type { Container } from './container.js';
import { CorefileError, LimitError } from './diagnostic.js';
import type { ParsedCorefile, ServerBlock } from './parse.js';
import type { Patterns } from './patterns.js';
import { PLUGINS } from './plugins/index.js';
import type { Setup } from './plugins/plugin.js';
import { checkOverlaps, checkZoneCount, servedZones } from './served-zones.js';
import type { Corefile, Plugins, ServeInChain, Server } from './server.js';
import { type Directive, notInRelease, readDirectives } from './syntax.js';
import type { Token } from './tokens.js';
import { canBePluginName, unknownPlugin } from './unknown-plugin.js';
import { Release, type Version } from './version.js';
import { fqdn } from './zones.js';

export interface LoadOptions {
  readonly container: Container;
  readonly patterns: Patterns;
  /** The port of zones that name none, from `-dns.port`. Undefined if it is not known, which reads as 53. */
  readonly port?: number;
  /** Whether the build may have a plugin that is not CoreDNS's own. */
  readonly mayHavePlugin: (name: string) => boolean;
  /** Whether it may be a release that the model does not know, with options and values of its own. */
  readonly mayHaveOtherWords?: boolean;
}

const MOST_UNKNOWN_WORDS = 100;

export interface Refusal {
  readonly error: CorefileError;
  /** The next release that may read the failing line differently, if any does. */
  readonly nextChange: Version | undefined;
}

/** @throws LimitError */
export function loadCorefile(parsed: ParsedCorefile, version: Version, options: LoadOptions): Corefile | Refusal {
  // Each step gets a Release of its own, so that a refusal knows which changes bear on it.
  let release = new Release(version);
  const step = (): Release => (release = new Release(version));
  try {
    const { blocks, ...rest } = parsed;
    for (const block of blocks) for (const words of block.directives.values()) checkPluginName(words, step(), options);
    checkZoneCount(blocks);
    const unknownWords: CorefileError[] = [];
    const servers = blocks.flatMap((block) => loadServer(block, step, options, unknownWords));
    // No release allows these, so no later one is worth trying.
    step();
    checkOverlaps(servers);
    const unknownKeys = blocks.flatMap(({ keys }) => keys.filter(({ isUnknown }) => isUnknown));
    const served = servers.flatMap((server) => server.zones.map((zone) => ({ ...zone, server })));
    return { ...rest, version, servers, byZone: groupBy(served, ({ zone }) => zone), unknownKeys, unknownWords };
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

function loadServer(
  { keys, directives: lines }: ServerBlock,
  step: () => Release,
  options: LoadOptions,
  unknownWords: CorefileError[],
): Server[] {
  const [place] = keys;
  if (!place) return [];
  const zones = keys.flatMap((key) => (key.isUnknown ? [] : servedZones(key, step(), options.port)));
  // A block whose zones are unknown must still load, whatever they turn out to be.
  const names = zones.length > 0 ? zones.map(({ zone }) => fqdn(zone)) : ['.'];
  const root = lines.get('root')?.at(-1)?.text;
  let plugins: Plugins = {};
  const serve = new Map<string, ServeInChain>();
  const directives: Directive[][] = [];
  const unknown: Token[] = [];
  for (const [name, words] of lines) {
    const plugin = PLUGINS.get(name);
    if (!lifetimeOf(name) || words.some(({ isUnknown }) => isUnknown)) {
      unknown.push(words[0]);
    } else if (plugin) {
      const setup: Setup = { ...options, release: step(), zones: names, root };
      try {
        const [first, ...rest] = readDirectives(words, plugin.syntax(setup.release), setup.release);
        const loaded = first && plugin.setUp?.([first, ...rest], setup);
        plugins = { ...plugins, ...loaded };
        if (loaded?.serve) serve.set(name, loaded.serve);
        directives.push(first ? [first, ...rest] : []);
      } catch (error) {
        // Going on without this plugin finds the faults of the others. A later release that is known gets its turn first.
        const isUnknownWord = error instanceof CorefileError && error.isUnknownWord;
        if (!isUnknownWord || !options.mayHaveOtherWords || setup.release.nextChange) throw error;
        if (unknownWords.push(error) > MOST_UNKNOWN_WORDS)
          throw new LimitError(`it has more than ${MOST_UNKNOWN_WORDS} unknown options`);
        unknown.push(words[0]);
      }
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
  return [{ place, zones, plugins, serve, directives: directives.flat(), unknown }];
}
