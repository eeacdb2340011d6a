// Plugins that answer from data that dnsguard does not read. What matters here is which names they take.
import { code, CorefileError, type Place } from '../diagnostic.js';
import { fallsThrough, type Serve } from '../request.js';
import { type Directive, optionOf } from '../syntax.js';
import type { Token } from '../tokens.js';
import { duration, integer, word } from '../values.js';
import { matchZone } from '../zones.js';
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

/** A plugin whose data dnsguard does not read, such as `file`, or whose arguments it can't. */
export type UnknownHandler = Readonly<{ kind: 'unknown'; place: Place; plugin: string }>;

type ZonesIn = (args: readonly Token[]) => readonly Token[];
type Backend = { readonly serve: Serve<UnknownHandler> };

/** Takes the names in the zones that `zonesIn` picks from each use's arguments. */
function backend(directives: readonly Directive[], zonesIn: ZonesIn, setup: Setup): Backend {
  const uses = directives.map((use) => ({
    place: use.name,
    zones: zonesOrBlock(zonesIn(use.args), setup),
    fallthrough: fallthroughOf(use),
  }));
  return {
    serve(request) {
      const found = uses.find(({ zones }) => matchZone(request.name, zones) !== undefined);
      if (!found) return undefined;
      const { place, fallthrough } = found;
      if (!fallsThrough(fallthrough, request)) return { kind: 'unknown', plugin: place.text, place };
      request.doubts.push({ place, about: 'plugin' });
      return undefined;
    },
  };
}

export const file: Plugin<Backend & { missingZoneFiles: MissingFile[] }> = {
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
    const missingZoneFiles = directives.flatMap((directive) => {
      const [path = directive.name] = directive.args;
      const entry = fileAt(path, setup);
      // A missing file is waited for, unless it would never be looked for again.
      if (reload && /^0[a-z]*$/.test(reload.text)) requireFile(path, setup);
      if (typeof entry === 'object' && !/\sSOA\s|^\$INCLUDE/im.test(entry.text)) {
        throw new CorefileError(path, `the zone file ${code(path.text)} has no SOA record`, 'Start the file with one.');
      }
      return entry === 'missing' ? { written: path, path: pathOf(path, setup) } : [];
    });
    return { ...backend(directives, (args) => args.slice(1), setup), missingZoneFiles };
  },
};

export const k8sExternal: Plugin<Backend> = {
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
  setUp: (directives, setup) => backend(directives.slice(-1), (args) => args, setup),
};

export const whoami: Plugin<Backend> = {
  syntax: () => ({ example: 'whoami', repeats: 'ignored' }),
  setUp: ([{ name }]) => ({ serve: () => ({ kind: 'unknown', plugin: name.text, place: name }) }),
};

/** Takes any arguments and options, of which `zonesIn` picks the zones. */
function withZones(zonesIn: ZonesIn): Plugin<Backend> {
  return {
    syntax: () => ({ example: '', repeats: 'read', more: word, options: {}, otherLines: { example: '', more: word } }),
    setUp: (directives, setup) => backend(directives, zonesIn, setup),
  };
}

export const zoneBackend = withZones((args) => args);
export const grpc = withZones((args) => args.slice(0, 1));
/** The cloud plugins write each zone as ZONE:ID, or for Azure as GROUP:ZONE. */
export const cloudBackend = (part: number): Plugin<Backend> =>
  withZones((args) => args.map((arg) => ({ ...arg, text: arg.text.split(':')[part] ?? '' })));
