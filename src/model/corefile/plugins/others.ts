// Plugins that pass every query on, so that all that matters is whether their lines load.
import { parseDuration } from '../../../text/go-duration.js';
import { code, CorefileError, type Place } from '../diagnostic.js';
import { checkLine, type LineSyntax, optionOf, optionsOf, type PluginSyntax } from '../syntax.js';
import type { Token } from '../tokens.js';
import * as value from '../values.js';
import { duration, inAnyCase, integer, oneOf, word } from '../values.js';
import { compile, type Plugin, requireFile } from './plugin.js';

const plain = (syntax: PluginSyntax): Plugin => ({ syntax: () => syntax });

const logLevel: value.Value = {
  what: 'a level such as warning',
  since: '1.8.5',
  accepts: (text, release) =>
    /^(warning|error|info|debug)$/.test(text) || (text === 'show_first' && release.since('1.14.0')),
};

export const errors: Plugin = {
  syntax: () => ({
    example: 'errors',
    repeats: 'refused',
    optional: [oneOf('stdout')],
    options: {
      consolidate: {
        example: 'consolidate 5m ".* i/o timeout$"',
        required: [duration(), word],
        optional: [logLevel, { ...oneOf('show_first'), since: '1.14.0' }],
      },
      stacktrace: { example: 'stacktrace', since: '1.9.3', more: 'options' },
    },
  }),
  setUp([directive], setup) {
    for (const { args } of optionsOf(directive, 'consolidate')) if (args[1]) compile(args[1], setup);
    return {};
  },
};

const logClass = oneOf('all', 'success', 'denial', 'error');

export const log = plain({
  example: 'log',
  repeats: 'read',
  more: word,
  options: { class: { example: 'class denial error', required: [logClass], more: logClass } },
});

const jitter: value.Value = {
  ...duration(1),
  accepts: (text, release) =>
    duration(1).accepts(text, release) || (parseDuration(text) === 0 && release.since('1.14.2')),
};

export const reload = plain({ example: 'reload 30s', repeats: 'ignored', optional: [duration(2), jitter] });

export const loop: Plugin<{ loop: Place }> = {
  syntax: () => ({ example: 'loop', repeats: 'refused' }),
  setUp: ([{ name }]) => ({ loop: name }),
};

export const loadbalance: Plugin = {
  syntax: (release) => ({
    example: 'loadbalance round_robin',
    more: word,
    ...(release.since('1.12.4')
      ? {
          repeats: 'read',
          options: {
            prefer: { example: 'prefer 10.0.0.0/8', more: value.range },
            reload: { example: 'reload 30s', required: [duration()] },
          },
        }
      : { repeats: 'ignored' }),
  }),
  setUp(directives, { release }) {
    for (const directive of directives) {
      const syntax =
        directive.args[0]?.text === 'weighted'
          ? { example: 'loadbalance weighted FILE', required: [{ ...word, since: '1.10.1' } as const, word] }
          : { example: 'loadbalance round_robin', optional: [oneOf('round_robin')] };
      checkLine(directive, syntax, release);
    }
    return {};
  },
};

export const autopath: Plugin<{ autopath: Token | undefined }> = {
  syntax: () => ({ example: 'autopath @kubernetes', repeats: 'read', required: [word], more: word }),
  setUp(directives, setup) {
    const sources = directives.flatMap(({ args }) => args.slice(-1));
    for (const source of sources) if (!source.text.startsWith('@')) requireFile(source, { ...setup, root: undefined });
    return { autopath: sources.at(-1) };
  },
};

const flag = inAnyCase(oneOf('aa', 'ra', 'rd'));
const flagAction = inAnyCase(oneOf('set', 'clear'));
const HEADER_LINE: LineSyntax = { example: 'response set ra', required: [flagAction, flag], more: flag };

export const header: Plugin = {
  syntax: () => ({ example: 'header {', repeats: 'ignored', options: {}, otherLines: { example: '', more: word } }),
  setUp([{ name, options }], { release }) {
    if (options.length === 0)
      throw new CorefileError(name, '`header` has no rule', 'Add a block with `response set ra`, say.');
    for (const line of options) {
      if (/^(query|response)$/i.test(line.name.text) && release.since('1.9.4')) checkLine(line, HEADER_LINE, release);
      else if (!release.since('1.12.4'))
        checkLine({ name, args: [line.name, ...line.args] }, { ...HEADER_LINE, example: 'set ra' }, release);
      else
        throw new CorefileError(
          line.name,
          `${code(line.name.text)} needs \`query\` or \`response\` before it`,
          'Write it as in `response set ra`.',
        );
    }
    return {};
  },
};

const timeout: value.Value = {
  what: 'a duration from 1s to 24h',
  accepts: (text, release) => duration(1, 86400).accepts(/^\d+$/.test(text) ? `${text}s` : text, release),
};

export const timeouts: Plugin = {
  syntax: () => ({
    example: 'timeouts {',
    repeats: 'read',
    options: {
      read: { example: 'read 5s', required: [timeout] },
      write: { example: 'write 5s', required: [timeout] },
      idle: { example: 'idle 10s', required: [timeout] },
      maxtcpqueries: { example: 'maxtcpqueries 128', since: '1.14.7', required: [integer(-1)] },
    },
  }),
  setUp(directives) {
    const empty = directives.find(({ options }) => options.length === 0);
    if (empty) throw new CorefileError(empty.name, '`timeouts` sets none', 'Add a block with `read 5s`, say.');
    return {};
  },
};

const transferTarget: value.Value = {
  ...value.addressWithOptionalPort,
  accepts: (text, release) => text === '*' || value.addressWithOptionalPort.accepts(text, release),
};

export const transfer: Plugin = {
  syntax: () => ({
    example: 'transfer',
    repeats: 'read',
    more: word,
    options: {
      to: { example: 'to *', required: [transferTarget], more: transferTarget },
      source: { example: 'source 192.0.2.1', since: '1.14.5', required: [value.address] },
    },
  }),
  setUp(directives) {
    const idle = directives.find((directive) => !optionOf(directive, 'to'));
    if (idle) throw new CorefileError(idle.name, '`transfer` has no `to`', 'Add a block with `to ADDRESS`.');
    return {};
  },
};

export const view: Plugin<{ view: Place }> = {
  syntax: () => ({
    example: 'view NAME {',
    repeats: 'refused',
    required: [word],
    options: { expr: { example: "expr incidr(client_ip(), '10.0.0.0/8')", required: [word], more: word } },
  }),
  setUp: ([{ name }]) => ({ view: name }),
};

const nat64Prefix: value.Value = {
  what: 'an IPv6 prefix such as 64:ff9b::/96',
  accepts: (text, release) => value.range.accepts(text, release) && /:.*\/(32|40|48|56|64|72|80|88|96)$/.test(text),
};

export const dns64 = plain({
  example: 'dns64 64:ff9b::/96',
  repeats: 'read',
  optional: [nat64Prefix],
  options: {
    prefix: { example: 'prefix 64:ff9b::/96', required: [nat64Prefix], more: 'options' },
    translate_all: { example: 'translate_all', more: 'options' },
    allow_ipv4: { example: 'allow_ipv4', since: '1.8.7', more: 'options' },
  },
});

export const bufsize = plain({ example: 'bufsize 1232', repeats: 'ignored', optional: [integer(512, 4096)] });
export const cancel = plain({ example: 'cancel 5s', repeats: 'read', optional: [value.positiveDuration] });
export const debug = plain({ example: 'debug', repeats: 'read' });
export const metadata = plain({ example: 'metadata', repeats: 'refused', more: word, options: {} });
export const minimal = plain({ example: 'minimal', repeats: 'ignored' });
export const multisocket = plain({ example: 'multisocket 4', repeats: 'refused', optional: [integer(1)] });
export const nsid = plain({ example: 'nsid', repeats: 'refused', more: word });
export const root = plain({ example: 'root /etc/coredns', repeats: 'read', required: [word], more: 'options' });
