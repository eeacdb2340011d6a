import { parseDuration } from '../../../text/go-duration.js';
import { code, CorefileError, lineOf, type Place } from '../diagnostic.js';
import type { Serve } from '../request.js';
import {
  canBeKeyword,
  type Directive,
  type Line,
  optionOf,
  optionsOf,
  type PluginSyntax,
  rewritten,
} from '../syntax.js';
import { formatLine, textsOf, type Token } from '../tokens.js';
import * as value from '../values.js';
import { duration, integer, oneOf, parseAddress, splitHostPort, word } from '../values.js';
import type { Release } from '../version.js';
import { isDomainName, isInZone, splitScheme, zonesOf } from '../zones.js';
import { type Plugin, requireFile, type Setup } from './plugin.js';

export interface Upstream {
  /** As written: an address, a host name, or the path of a resolv.conf. */
  readonly text: string;
  /** Set for plain DNS to an IP address. */
  readonly server?: { readonly address: string; readonly port: number };
}

export interface Forward {
  readonly place: Place;
  readonly zone: string;
  readonly except: readonly string[];
  readonly upstreams: readonly Upstream[];
  /** It hands some answers' queries on to the next `forward`. */
  readonly hasNext: boolean;
  readonly directive: Directive;
}

export type ForwardHandler = Readonly<{ kind: 'forward'; place: Place; forward: Forward }>;

const MOST_UPSTREAMS = 15;
const count = integer(0, 2 ** 32 - 1);
const rcode = value.inAnyCase(value.rcode);

const syntax = (release: Release): PluginSyntax => ({
  example: 'forward . /etc/resolv.conf',
  repeats: 'read',
  more: word,
  options: {
    except: { example: 'except corp.example', required: [word], more: word },
    force_tcp: { example: 'force_tcp' },
    prefer_udp: { example: 'prefer_udp' },
    expire: { example: 'expire 10s', required: [duration(0)], more: 'options' },
    max_fails: { example: 'max_fails 2', required: [count], more: 'options' },
    policy: { example: 'policy sequential', required: [oneOf('random', 'round_robin', 'sequential')], more: 'options' },
    health_check: {
      example: 'health_check 5s',
      required: [duration(0)],
      more: release.since('1.6.8') ? word : 'options',
    },
    tls: { example: 'tls CERT KEY CA', optional: [word, word, word] },
    tls_servername: { example: 'tls_servername dns.example', required: [word], more: 'options' },
    max_concurrent: { example: 'max_concurrent 1000', since: '1.6.8', required: [integer(0)], more: 'options' },
    next: { example: 'next NXDOMAIN', since: '1.11.4', required: [rcode], more: rcode },
    failfast_all_unhealthy_upstreams: { example: 'failfast_all_unhealthy_upstreams', since: '1.12.1' },
    failover: { example: 'failover SERVFAIL', since: '1.13.0', required: [rcode], more: rcode },
    max_connect_attempts: { example: 'max_connect_attempts 3', since: '1.13.2', required: [count], more: 'options' },
    max_idle_conns: { example: 'max_idle_conns 100', since: '1.14.1', required: [integer(0)], more: 'options' },
    max_age: { example: 'max_age 1m', since: '1.14.3', required: [duration(0)], more: 'options' },
    next_on_nodata: { example: 'next_on_nodata', since: '1.14.4' },
    resolver: {
      example: 'resolver 192.0.2.53',
      since: '1.14.4',
      required: [value.addressWithOptionalPort],
      more: value.addressWithOptionalPort,
    },
    read_timeout: { example: 'read_timeout 2s', since: '1.14.5', required: [value.positiveDuration], more: 'options' },
    doh_method: { example: 'doh_method POST', since: '1.14.5', required: [oneOf('GET', 'POST')], more: 'options' },
    source_address: {
      example: 'source_address 192.0.2.1',
      since: '1.14.6',
      required: [value.address],
      more: 'options',
    },
  },
});

export const forward: Plugin<{ forward: Forward[]; serve: Serve<ForwardHandler> }> = {
  syntax,
  setUp(directives, setup) {
    const [first, second] = directives;
    if (second && !setup.release.since('1.9.4')) {
      throw new CorefileError(
        second.name,
        `before CoreDNS 1.9.4 a server block can have only one \`forward\`, and ${lineOf(first.name, second.name)} has another`,
        'Keep one, and give each other zone a server block of its own.',
      );
    }
    const all = directives.map((directive) => readForward(directive, setup));
    return {
      forward: all,
      serve({ name }) {
        const found = all.find((candidate) => forwards(candidate, name));
        return found && { kind: 'forward', place: found.place, forward: found };
      },
    };
  },
};

export function forwards({ zone, except }: Forward, name: string): boolean {
  return name === zone || (isInZone(name, zone) && !except.some((excepted) => isInZone(name, excepted)));
}

function readForward(directive: Directive, setup: Setup): Forward {
  const { name, args } = directive;
  const [from, ...to] = args;
  const [zone] = zonesOf(textsOf(args.slice(0, 1)), setup.release);
  if (to.length === 0) {
    const isUpstream = from !== undefined && /^[\d/]|:/.test(from.text);
    const mended = isUpstream ? [name, '.', from] : [name, from ?? '.', '/etc/resolv.conf'];
    throw new CorefileError(name, '`forward` needs a zone and then an upstream', `Write ${code(formatLine(mended))}.`);
  }
  if (from && zone === undefined && setup.release.since('1.8.4')) {
    const mended = /^\.[\w-]/.test(from.text) ? from.text.slice(1) : '.';
    throw new CorefileError(from, `${code(from.text)} is not a zone`, rewritten(directive, from, mended));
  }
  const upstreams = to.map((upstream) => readUpstream(upstream, directive, setup));
  if (upstreams.length > MOST_UPSTREAMS) {
    throw new CorefileError(name, `\`forward\` has ${upstreams.length} upstreams`, `Keep at most ${MOST_UPSTREAMS}.`);
  }
  checkOptions(directive, setup);
  return {
    place: name,
    zone: zone ?? '.',
    except: optionsOf(directive, 'except').flatMap((line) => zonesOf(textsOf(line.args))),
    upstreams,
    hasNext: (optionOf(directive, 'next') ?? optionOf(directive, 'next_on_nodata')) !== undefined,
    directive,
  };
}

// Any word may be a relative path, but only these are taken for one where the container's files are not known.
const LOOKS_LIKE_FILE = /^\.{0,2}\/|resolv|\.conf$/;
// A name whose last label is a number is a mistyped address, which no resolver will find.
const HOST_NAME = /^(?:[\w-]+\.)*[\w-]*[a-z][\w-]*\.?$/i;

function readUpstream(token: Token, line: Line, setup: Setup): Upstream {
  const { text } = token;
  const { release, container } = setup;
  const { scheme, rest } = splitScheme(text);
  const { host, port } = splitHostPort(rest) ?? { host: rest, port: '53' };
  const bare = host.replace(/%[^%]*$/, '');
  const address = parseAddress(/^\[.*\]$/.test(bare) && release.since('1.14.2') ? bare.slice(1, -1) : bare, release);
  const isSupported = ['dns', 'tls'].includes(scheme) || (scheme === 'https' && release.since('1.14.5'));
  if (!isSupported && release.since('1.7.0')) {
    throw new CorefileError(token, `\`forward\` does not speak ${scheme}`, rewritten(line, token, bare), true);
  }
  if (address !== undefined) {
    return { text, ...(scheme === 'dns' && { server: { address, port: Number(port) } }) };
  }

  const file = container.read(rest);
  if (typeof file === 'object' || LOOKS_LIKE_FILE.test(rest)) {
    requireFile({ ...token, text: rest }, { ...setup, root: undefined });
    const isEmpty = file === 'directory' || (typeof file === 'object' && !/^[ \t]*nameserver\s/m.test(file.text));
    if (isEmpty && line.args.length === 2 && release.since('1.6.8')) {
      throw new CorefileError(token, `${code(rest)} lists no nameserver`, rewritten(line, token, '/etc/resolv.conf'));
    }
    return { text };
  }
  const isHostName = isDomainName(bare) && HOST_NAME.test(bare);
  if (isHostName && release.since('1.14.4')) return { text };

  const trimmed = text.replace(/^[["']|[\]"',;]$/g, '');
  if (parseAddress(trimmed, release) !== undefined) {
    const mended = formatLine([line.name, ...textsOf(line.args).map((arg) => arg.replace(/^[["']|[\]"',;]$/g, ''))]);
    throw new CorefileError(token, `${code(text)} is not an IP address`, `Write ${code(mended)}.`);
  }
  throw isHostName
    ? new CorefileError(
        token,
        `before CoreDNS 1.14.4 an upstream can't be a name such as ${code(text)}`,
        'Write its IP address.',
      )
    : new CorefileError(
        token,
        `${code(text)} is neither an IP address nor a file`,
        'Write it as in `forward . 192.0.2.53`.',
      );
}

function checkOptions(directive: Directive, setup: Setup): void {
  for (const line of optionsOf(directive, 'health_check')) checkHealthCheck(line, setup.release);
  for (const { args } of optionsOf(directive, 'tls')) for (const path of args) requireFile(path, setup);
  const success = optionsOf(directive, 'failover')
    .flatMap(({ args }) => args)
    .find(({ text }) => /^noerror$/i.test(text));
  if (success && setup.release.since('1.13.2')) {
    throw new CorefileError(success, "`failover` can't take NOERROR", 'Write it as in `failover SERVFAIL REFUSED`.');
  }
  const seconds = (option: string): number | undefined =>
    parseDuration(optionOf(directive, option)?.args[0]?.text ?? '');
  const [maxAge, age = 0, expire = 10] = [optionOf(directive, 'max_age'), seconds('max_age'), seconds('expire')];
  if (maxAge && age > 0 && age < expire) {
    throw new CorefileError(maxAge.name, '`max_age` is less than `expire`', `Write \`max_age ${expire}s\`, or more.`);
  }
}

function checkHealthCheck({ args }: Line, release: Release): void {
  const words = args.slice(1).values();
  for (const flag of words) {
    if (flag.text === 'no_rec') continue;
    const domain = flag.text === 'domain' && release.since('1.9.2') ? words.next().value : undefined;
    if (domain && (isDomainName(domain.text) || !release.since('1.9.4'))) continue;
    const fix = 'Write it as in `health_check 5s no_rec`, on a line of its own.';
    throw new CorefileError(
      flag,
      `\`health_check\` does not take ${code(flag.text)} here`,
      fix,
      canBeKeyword(flag.text),
    );
  }
}
