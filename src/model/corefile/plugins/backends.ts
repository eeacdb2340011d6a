// Plugins that answer from data that dnsguard does not read. What matters here is which names they take.
import { code, CorefileError, type Place } from '../diagnostic.js';
import { type Directive, optionOf } from '../syntax.js';
import type { Token } from '../tokens.js';
import { duration, integer, word } from '../values.js';
import { ROOT } from '../zones.js';
import {
  FALLTHROUGH,
  fallthroughOf,
  fileAt,
  type MissingFile,
  pathOf,
  type Plugin,
  requireFile,
  type Setup,
  zonesOrBlock,
} from './plugin.js';

export interface Backend {
  readonly place: Place;
  readonly plugin: string;
  readonly zones: readonly string[];
  readonly fallthrough: readonly string[];
  /** The zone file that it names, if the DNS pods don't have it. */
  readonly missingFile?: MissingFile;
}

function backendOf(directive: Directive, zones: readonly Token[], setup: Setup): Backend {
  const { name } = directive;
  return { place: name, plugin: name.text, zones: zonesOrBlock(zones, setup), fallthrough: fallthroughOf(directive) };
}

export const file: Plugin = {
  syntax: () => ({
    example: 'file /etc/coredns/corp.db corp.example',
    repeats: 'read',
    required: [word],
    more: word,
    options: {
      reload: { example: 'reload 1m', required: [duration()], more: word },
      upstream: { example: 'upstream', more: word },
      transfer: { example: 'transfer to *', until: '1.8.0', more: word },
      fallthrough: { ...FALLTHROUGH, since: '1.12.2' },
      reload_by_mtime: { example: 'reload_by_mtime', since: '1.14.4', more: 'options' },
    },
  }),
  setUp(directives, setup) {
    const reload = directives.flatMap((directive) => optionOf(directive, 'reload')?.args.slice(0, 1) ?? []).at(-1);
    const backends = directives.map((directive) => {
      const [path = directive.name, ...zones] = directive.args;
      const entry = fileAt(path, setup);
      // A missing file is waited for, unless it would never be looked for again.
      if (reload && /^0[a-z]*$/.test(reload.text)) requireFile(path, setup);
      if (typeof entry === 'object' && !/\sSOA\s|^\$INCLUDE/im.test(entry.text)) {
        throw new CorefileError(path, `the zone file ${code(path.text)} has no SOA record`, 'Start the file with one.');
      }
      return {
        ...backendOf(directive, zones, setup),
        missingFile: entry === 'missing' ? { written: path, path: pathOf(path, setup) } : undefined,
      };
    });
    return { backends };
  },
};

export const k8sExternal: Plugin = {
  syntax: () => ({
    example: 'k8s_external corp.example',
    repeats: 'read',
    more: word,
    options: {
      ttl: { example: 'ttl 30', required: [integer(0, 3600)], more: word },
      apex: { example: 'apex dns', required: [word], more: word },
      headless: { example: 'headless', since: '1.9.4', more: 'options' },
      fallthrough: { ...FALLTHROUGH, since: '1.11.0' },
    },
  }),
  setUp: (directives, setup) => ({ backends: directives.slice(-1).map((last) => backendOf(last, last.args, setup)) }),
};

export const whoami: Plugin = {
  syntax: () => ({ example: 'whoami', repeats: 'ignored' }),
  setUp: ([{ name }]) => ({ backends: [{ place: name, plugin: name.text, zones: [ROOT], fallthrough: [] }] }),
};

/** Takes any arguments and options, of which `zonesIn` picks the zones. */
function withZones(zonesIn: (args: readonly Token[]) => readonly Token[]): Plugin {
  return {
    syntax: () => ({ example: '', repeats: 'read', more: word, options: {}, otherLines: { example: '', more: word } }),
    setUp: (directives, setup) => ({
      backends: directives.map((directive) => backendOf(directive, zonesIn(directive.args), setup)),
    }),
  };
}

export const zoneBackend = withZones((args) => args);
export const grpc = withZones((args) => args.slice(0, 1));
/** The cloud plugins write each zone as ZONE:ID, or for Azure as GROUP:ZONE. */
export const cloudBackend = (part: number): Plugin =>
  withZones((args) => args.map((arg) => ({ ...arg, text: arg.text.split(':')[part] ?? '' })));
