import { canonicalAddress } from '../../../dns/address.js';
import { code, CorefileError, type Place } from '../diagnostic.js';
import type { Directive, Line } from '../syntax.js';
import { formatLine, textsOf } from '../tokens.js';
import { duration, integer, word } from '../values.js';
import { fqdn, matchZone } from '../zones.js';
import { FALLTHROUGH, fallthroughOf, fileAt, type MissingFile, pathOf, type Plugin, zonesOrBlock } from './plugin.js';

export interface Hosts {
  readonly place: Place;
  readonly zones: readonly string[];
  readonly fallthrough: readonly string[];
  /** The addresses of each name, from the block and from the file. */
  addresses(): ReadonlyMap<string, readonly string[]>;
  readonly hasReverse: boolean;
  readonly hasWildcards: boolean;
  /** It names a file that can't be read. Without one it reads the pod's own /etc/hosts. */
  readonly hasUnknownFile: boolean;
  readonly missingFile: MissingFile | undefined;
  /** The lines of the block that are no options. */
  readonly entries: readonly Line[];
  readonly directive: Directive;
}

const OPTIONS = {
  fallthrough: FALLTHROUGH,
  fallthrough_unsupported: { example: 'fallthrough_unsupported', since: '1.14.7' },
  no_reverse: { example: 'no_reverse', more: 'options' },
  ttl: { example: 'ttl 60', required: [integer(1, 65535)], more: word },
  reload: { example: 'reload 15s', required: [duration(0)] },
} as const;
const OPTION_NAMES = Object.keys(OPTIONS);

export const hosts: Plugin = {
  syntax: () => ({
    example: 'hosts',
    repeats: 'refused',
    more: word,
    options: OPTIONS,
    otherLines: { example: '192.0.2.7 db.corp.example', more: word },
  }),
  setUp([directive], setup) {
    const [path, ...zones] = directive.args;
    const file = path ? fileAt(path, setup) : { text: '' };
    const entries = entriesOf(directive, setup.release.since('1.14.7'));
    const lines = (): string[] => [
      ...(typeof file === 'object' ? file.text.split('\n') : []),
      ...entries.map(({ name, args }) => textsOf([name, ...args]).join(' ')),
    ];
    // Made on first use, since a search for a release that starts reads the block many times.
    let addresses: Map<string, string[]> | undefined;
    return {
      hosts: {
        place: directive.name,
        zones: zonesOrBlock(zones, setup),
        fallthrough: fallthroughOf(directive),
        addresses: () => (addresses ??= addressesByName(lines())),
        hasReverse: !directive.options.some(({ name }) => name.text === 'no_reverse'),
        hasWildcards: setup.release.since('1.14.5'),
        hasUnknownFile: file === 'unknown',
        missingFile:
          path && (file === 'missing' || file === 'directory')
            ? { written: path, path: pathOf(path, setup) }
            : undefined,
        entries,
        directive,
      },
    };
  },
};

function entriesOf(directive: Directive, hasUnsupported: boolean): Line[] {
  const entries: Line[] = [];
  let fallsThrough = false;
  for (const line of directive.options) {
    const { text } = line.name;
    if (text === 'fallthrough') fallsThrough = fallthroughOf({ ...directive, options: [line] }).length > 0;
    if (OPTION_NAMES.includes(text) && (text !== 'fallthrough_unsupported' || hasUnsupported)) continue;
    if (fallsThrough) {
      const message = `${code(formatLine([line.name, ...line.args]))} comes after \`fallthrough\`, where \`hosts\` takes no more entries`;
      throw new CorefileError(
        line.name,
        message,
        'Make `fallthrough` the last line of the block, and close the block after it.',
      );
    }
    entries.push(line);
  }
  const unsupported = directive.options.find(({ name }) => name.text === 'fallthrough_unsupported');
  if (unsupported && hasUnsupported && !fallsThrough) {
    throw new CorefileError(unsupported.name, '`fallthrough_unsupported` needs `fallthrough`', 'Add `fallthrough`.');
  }
  return entries;
}

export function hostsAddress(text: string): string | undefined {
  return canonicalAddress(text.split('%', 1)[0] ?? '');
}

function addressesByName(lines: readonly string[]): Map<string, string[]> {
  const byName = new Map<string, string[]>();
  for (const line of lines) {
    const [first = '', ...names] = (line.split('#', 1)[0] ?? '').trim().split(/\s+/);
    const address = hostsAddress(first);
    if (address === undefined) continue;
    for (const name of names.map(fqdn)) {
      const addresses = byName.get(name) ?? [];
      addresses.push(address);
      byName.set(name, addresses);
    }
  }
  return byName;
}

/** The addresses of a name, of both families. */
export function lookUpHost(plugin: Hosts, name: string): readonly string[] {
  const addresses = plugin.addresses();
  const wildcard = plugin.hasWildcards ? addresses.get(name.replace(/^[^.]*/, '*')) : undefined;
  return addresses.get(name) ?? wildcard ?? [];
}

export function lookUpAddress(plugin: Hosts, address: string): string[] {
  if (!plugin.hasReverse) return [];
  const names = [...plugin.addresses()].filter(([, its]) => its.includes(address)).map(([name]) => name);
  return names.filter((name) => matchZone(name, plugin.zones) !== undefined);
}
