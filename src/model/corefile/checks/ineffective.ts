// Lines that load, and don't do what they say.
import { canonicalAddress } from '../../../dns/address.js';
import { parseDuration } from '../../../text/go-duration.js';
import { isStockPlugin } from '../catalog.js';
import { code, lineOf, type Place } from '../diagnostic.js';
import { type Forward, forwards } from '../plugins/forward.js';
import { hostsAddress } from '../plugins/hosts.js';
import type { Bind } from '../plugins/listeners.js';
import type { MissingFile } from '../plugins/plugin.js';
import type { Corefile, Server } from '../server.js';
import { optionOf, rewritten } from '../syntax.js';
import { formatLine } from '../tokens.js';
import { isBefore } from '../version.js';
import type { Volumes } from '../volumes.js';
import { displayName, fqdn, isInZone, matchZone, ROOT } from '../zones.js';
import type { Diagnosis } from './diagnosis.js';
import { isExposed } from './listening.js';

type Check = (server: Server, corefile: Corefile, volumes: Volumes) => Iterable<Diagnosis>;

// Enough to show what is wrong, and it bounds the checks that compare lines with each other.
const MOST_LINES = 100;

export function* ineffectiveLines(corefile: Corefile, volumes: Volumes): Generator<Diagnosis> {
  for (const { place, name } of corefile.unset) {
    yield warning(
      place,
      `The DNS pods have no variable ${code(name)}, so it reads as nothing.`,
      'Set it on the container, or write the value.',
    );
  }
  yield* sharedPorts(corefile);
  yield* unevenBinds(corefile);
  for (const server of corefile.servers) {
    for (const check of [oddZones, cacheZones, hostsEntries, idleForwards, idleRewrites, missingFiles, autopath])
      yield* check(server, corefile, volumes);
  }
}

function warning(place: Place, message: string, fix: string): Diagnosis {
  return { key: message.replace(/line \d+/, ''), level: 'warning', place, message, fix };
}

const oddZones: Check = function* ({ zones, directives, unknown }) {
  for (const { zone, key } of zones) {
    const text = code(key.text);
    if (isStockPlugin(key.text) && directives.length + unknown.length === 0) {
      yield warning(
        key,
        `${text} stands outside every block, so it is read as a zone and not as a plugin.`,
        'Move it above the last `}`.',
      );
    } else if (key.text === '}') {
      yield warning(
        key,
        'This `}` closes nothing, and is read as a zone. A block that is added below it will not load.',
        'Remove it.',
      );
    } else if (zone.startsWith('*.') || /^\.[\w-]/.test(zone)) {
      const mended = key.text.replace(/^\*?\./, '');
      yield warning(
        key,
        `${text} matches no name: a zone has no wildcard, and holds the names below it anyway.`,
        `Write ${code(mended)}.`,
      );
    } else if (zone !== fqdn(zone)) {
      yield warning(
        key,
        `Before CoreDNS 1.14.7 a zone with capitals, such as ${text}, matches no name.`,
        `Write ${code(key.text.toLowerCase())}.`,
      );
    } else if (/[^\w./\\\x80-\uffff-]/.test(zone)) {
      yield warning(
        key,
        `${text} is read as one zone of that very name, which no query has.`,
        'Write it as in `corp.example:53 {`.',
      );
    }
  }
};

const cacheZones: Check = function* ({ directives }) {
  const cache = directives.find(({ name }) => name.text === 'cache');
  const [first] = cache?.args ?? [];
  const seconds = first && !/^\d+$/.test(first.text) ? parseDuration(first.text.replace(/;$/, 's')) : undefined;
  if (!cache || !first || seconds === undefined) return;
  const message = `\`cache\` takes a bare number of seconds, so it reads ${code(first.text)} as a zone, and caches nothing.`;
  yield warning(first, message, rewritten(cache, first, `${Math.ceil(seconds)}`));
};

const hostsEntries: Check = function* ({ plugins: { hosts }, zones: served }) {
  if (!hosts) return;
  const zones = hosts.zones.slice(0, MOST_LINES);
  const isServed = (name: string): boolean =>
    hosts.zones.length + served.length > MOST_LINES ||
    (matchZone(name, zones) !== undefined &&
      (served.length === 0 || served.some(({ zone }) => isInZone(name, fqdn(zone)))));
  for (const { name, args } of hosts.entries) {
    const line = code(formatLine([name, ...args]));
    const address = args.find(({ text }) => hostsAddress(text) !== undefined);
    if (hostsAddress(name.text) === undefined || args.length === 0) {
      const fix = address
        ? `Write ${code(formatLine([address, name, ...args.filter((arg) => arg !== address)]))}.`
        : 'Write it as in `192.0.2.7 db.corp.example`.';
      yield warning(name, `\`hosts\` skips ${line}, which is not an IP address followed by names.`, fix);
    } else if (!hosts.hasWildcards && args.some(({ text }) => text.startsWith('*'))) {
      yield warning(
        name,
        `Before CoreDNS 1.14.5 \`hosts\` has no wildcards, so ${line} matches no name.`,
        'List each name, or use `template`.',
      );
    } else if (!args.some(({ text }) => isServed(fqdn(text)))) {
      yield warning(
        name,
        `${line} is outside the zones of its \`hosts\` or of its block, so it is never used.`,
        'Move it to a block for its zone.',
      );
    }
  }
};

const idleForwards: Check = function* (server, corefile) {
  const { plugins, zones } = server;
  const all = plugins.forward?.slice(0, MOST_LINES) ?? [];
  for (const [index, forward] of all.entries()) {
    const { zone, place, directive } = forward;
    const shadowing = all
      .slice(0, index)
      .find((earlier) => !earlier.hasNext && earlier.except.length === 0 && forwards(earlier, zone));
    if (canonicalAddress(displayName(zone)) !== undefined) {
      const fix = `Write ${code(formatLine([directive.name, '.', ...directive.args]))}.`;
      yield warning(place, `\`forward\` reads ${code(displayName(zone))} as its zone, and not as an upstream.`, fix);
    } else if (/^\.[^.]/.test(zone) && directive.args[0]) {
      const fix = rewritten(directive, directive.args[0], displayName(zone.slice(1)));
      yield warning(place, `${code(displayName(zone))} starts with a dot, so it matches no name.`, fix);
    } else if (
      zones.length > 0 &&
      zones.length <= MOST_LINES &&
      !plugins.rewrite &&
      !zones.some((served) => overlap(zone, fqdn(served.zone)))
    ) {
      const fix = directive.args[0] ? rewritten(directive, directive.args[0], '.') : '';
      yield warning(
        place,
        `No query for ${code(displayName(zone))} reaches this block, so this \`forward\` is never used.`,
        fix,
      );
    } else if (
      shadowing &&
      !(shadowing.zone === zone && shadowing.place.file !== place.file && !place.file.endsWith('.override'))
    ) {
      // An import that comes first, for the same zone, is how k3s lets the upstream be replaced.
      const message = `The \`forward\` on ${lineOf(shadowing.place, place)} takes all of ${code(displayName(zone))} first, so this one is never used.`;
      yield warning(place, message, unshadow(forward, shadowing, server, corefile));
    }
  }
};

/** A second block for a zone that already has one would stop CoreDNS, and one for the cluster's would take its names. */
function unshadow({ zone, place }: Forward, earlier: Forward, server: Server, { byZone }: Corefile): string {
  const line = lineOf(earlier.place, place);
  const port = server.zones[0]?.port ?? 53;
  const where = place.file.endsWith('.override') ? ', in a key that ends in `.server`' : '';
  const served = byZone.get(zone)?.find((other) => other.port === port);
  if (served && served.server !== server)
    return `Remove it: the block on ${lineOf(served.key, place)} gets the queries for its zone.`;
  if (zone === earlier.zone || served) {
    const orElse = ` If it is only for some domains, move it to a new block that names them, such as \`corp.example:${port}\`${where}.`;
    return `Put it in place of the \`forward\` on ${line}.${zone === ROOT ? orElse : ''}`;
  }
  const isClusters = server.plugins.kubernetes?.zones.slice(0, MOST_LINES).some((other) => overlap(zone, other));
  const block = code(`${displayName(zone)}:${port}`);
  return `Move it above ${line}${isClusters ? '' : `, or to a new block ${block}${where}`}.`;
}

function overlap(a: string, b: string): boolean {
  return isInZone(a, b) || isInZone(b, a);
}

const idleRewrites: Check = function* ({ plugins }, { version }) {
  for (const rule of plugins.rewrite ?? []) {
    if (rule.field !== 'name') continue;
    const { match, place } = rule;
    const text = code(displayName(match.text));
    if (match.kind !== 'regex' && match.text.includes('*')) {
      yield warning(
        place,
        `${text} is no pattern in a rule of the kind \`${match.kind}\`, so it matches no name.`,
        'Write it as in `rewrite stop name suffix .corp.example .shop.svc.cluster.local answer auto`.',
      );
    } else if (!rule.restoresAnswer && (rule.stops || rule === plugins.rewrite?.at(-1))) {
      const fix = isBefore(version, '1.8.4')
        ? 'Make it a `regex` rule in a block, with `answer name PATTERN REPLACEMENT`.'
        : 'Add `answer auto` at the end of the rule.';
      yield warning(
        place,
        `The rule for ${text} leaves the new name in the answer, and resolvers such as glibc's discard an answer for a name that they did not ask for.`,
        fix,
      );
    }
  }
};

const missingFiles: Check = function* ({ plugins: { missingZoneFiles = [], hosts } }, _, volumes) {
  const lacking = ({ written, path }: MissingFile, outcome: string): Diagnosis =>
    warning(
      written,
      `The DNS pods have no file ${code(written.text)}, so ${outcome}.`,
      volumes.howToMount(path) ?? 'Add it to the ConfigMap, and mount it.',
    );
  for (const file of missingZoneFiles) yield lacking(file, 'every query for its zone fails');
  // With entries in the block, a file that isn't there is a common way to name zones.
  if (hosts?.missingFile && hosts.entries.length === 0) yield lacking(hosts.missingFile, '`hosts` has no entries');
};

const autopath: Check = function* ({ plugins: { autopath: source, kubernetes } }) {
  if (source?.text !== '@kubernetes' || !kubernetes || kubernetes.pods === 'verified') return;
  const line = optionOf(kubernetes.directive, 'pods');
  const fix = line
    ? `Write \`pods verified\` on ${lineOf(line.name, source)}.`
    : 'Add `pods verified` to the block of `kubernetes`.';
  yield warning(
    source,
    "`autopath @kubernetes` does nothing unless `kubernetes` has `pods verified`, which tells it the client's namespace.",
    fix,
  );
};

/** Blocks share a socket only if they name the same address, and a query that arrives on one socket knows no other's blocks. */
function* unevenBinds({ servers }: Corefile): Generator<Diagnosis> {
  const bound = new Map<number, Bind>();
  for (const server of servers) {
    const { bind } = server.plugins;
    if (bind && isExposed(server)) for (const { port } of server.zones) bound.set(port, bind);
  }
  for (const { plugins, zones, place, unknown } of servers) {
    const bind = zones.map(({ port }) => bound.get(port)).find((one) => one !== undefined);
    if (!bind || plugins.bind || unknown.some(({ text }) => text === 'bind')) continue;
    const message = `This block has no \`bind\` and ${lineOf(bind.place, place)} has, so they listen apart, and a query may reach only the wrong one.`;
    yield warning(
      place,
      message,
      `Add ${code(['bind', ...bind.hosts.slice(0, 4)].join(' '))} to this block, or remove it from the other.`,
    );
  }
}

/** They may share a port, and the kernel then gives each connection to either. */
function* sharedPorts({ servers }: Corefile): Generator<Diagnosis> {
  const first = new Map<string, { plugin: string; host: string }>();
  for (const listener of servers.flatMap(({ plugins }) =>
    [plugins.health ?? [], plugins.ready ?? [], plugins.prometheus ?? []].flat(),
  )) {
    const { plugin, host, port, place } = listener;
    const other = first.get(port) ?? listener;
    first.set(port, other);
    if (other.plugin === plugin || other.host !== host || !(Number(port) > 0)) continue;
    const message = `\`${plugin}\` and \`${other.plugin}\` both listen on port ${port}, so about half of the requests for each get 404.`;
    yield warning(
      place,
      message,
      'Give each its own port: usually 8080 for `health`, 8181 for `ready` and 9153 for `prometheus`.',
    );
  }
}
