// What CoreDNS demands of the parts of a rewrite rule that don't decide where a query goes.
import { code, CorefileError } from '../diagnostic.js';
import type { Pattern } from '../patterns.js';
import { canBeKeyword, checkLine, type Line, notInRelease } from '../syntax.js';
import { formatLine, type Token } from '../tokens.js';
import { inAnyCase, integer, oneOf, rcode, type Value, word } from '../values.js';
import type { Release, Version } from '../version.js';
import { compile, type Setup } from './plugin.js';

interface ResponseRule {
  readonly since?: Version;
  readonly example: string;
  /** What follows the name. */
  readonly values: readonly Value[];
}

const seconds = integer(0, 2 ** 32 - 1);

const ttl: Value = {
  ...seconds,
  what: 'a number of seconds',
  accepts(text, release) {
    const [, least, most] = /^(\d*)-(\d*)$/.exec(text) ?? [];
    if (least === undefined || most === undefined) return seconds.accepts(text, release);
    return release.since('1.9.4') && text !== '-' && (most === '' || Number(least) <= Number(most));
  },
};

const anyRcode: Value = {
  ...rcode,
  accepts: (text, release) => inAnyCase(rcode).accepts(text, release) || integer(0, 23).accepts(text, release),
};

export const TTL_RULE: ResponseRule = { example: 'rewrite ttl db.corp.example 30', values: [ttl] };
export const RCODE_RULE: ResponseRule = {
  since: '1.11.3',
  example: 'rewrite rcode db.corp.example SERVFAIL NOERROR',
  values: [anyRcode, anyRcode],
};

/** CoreDNS counts the different `{N}` of a replacement, `{0}` among them, against the pattern's groups. */
export function checkGroups(pattern: Pattern | undefined, source: Token, replacement: Token): void {
  const used = new Set(replacement.text.match(/\{(?:[1-9]?\d|100)\}/g));
  if (used.size <= (pattern?.groupCount() ?? 0)) return;
  throw new CorefileError(
    replacement,
    `${code(replacement.text)} uses more groups than ${code(source.text)} has`,
    'Put each part to keep in parentheses, as in `name regex (.*)\\.corp\\.example {1}.shop.svc.cluster.local`.',
  );
}

/** Checks what follows a name rule, and tells whether it gives the answer's records their name back. */
export function checkAnswerRules(words: readonly Token[], matchKind: string, setup: Setup): boolean {
  const [first] = words;
  if (!first) return false;
  const refuse = (message: string, isUnknownWord = false): never => {
    const fix = 'End the rule with `answer auto` (since CoreDNS 1.8.4), or with `answer name PATTERN REPLACEMENT`.';
    throw new CorefileError(first, message, fix, isUnknownWord);
  };
  const isFlexible = setup.release.since('1.8.4');
  if (first.text !== 'answer')
    refuse(`${code(formatLine(words))} is left over after the rule`, canBeKeyword(first.text));
  if (!isFlexible && matchKind !== 'regex') refuse('before CoreDNS 1.8.4 only a `regex` rule can have an `answer`');

  const kinds = new Set<string>();
  const rest = words.values();
  for (const next of rest) {
    const kind = (next.text === 'answer' ? rest.next().value : next)?.text ?? '';
    kinds.add(kind);
    if (kind === 'auto' && isFlexible) continue;
    if (kind !== 'name' && !(kind === 'value' && setup.release.since('1.8.2')))
      refuse(`\`answer\` does not take ${code(kind)}`, canBeKeyword(kind));
    const [source, replacement] = [rest.next().value, rest.next().value];
    if (!source || !replacement) return refuse(`\`answer ${kind}\` needs a pattern and a replacement`);
    checkGroups(compile(source, setup), source, replacement);
  }
  if (kinds.has('auto') && kinds.has('name')) refuse("`answer auto` and `answer name` can't be combined");
  return kinds.has('auto') || kinds.has('name');
}

export function checkCname(line: Line, setup: Setup): void {
  const lifetime = { since: '1.11.0' } as const;
  if (!setup.release.has(lifetime)) throw notInRelease(line.name, lifetime, setup.release);
  const kinds = line.args.length > 2 ? [inAnyCase(oneOf('exact', 'prefix', 'suffix', 'substring', 'regex'))] : [];
  checkLine(line, { example: 'rewrite cname exact FROM TO', required: [...kinds, word, word] }, setup.release);
}

const number = (most: number): Value => ({
  what: `a number up to ${most}`,
  accepts: (text) => /^\d/.test(text) && (Number(text) <= most || /^0[0-7_]+$|_/.test(text)),
});

const optionData: Value = {
  what: 'text, an even number of hex digits after 0x, or a variable such as {client_ip}',
  accepts: (text) =>
    /^\{.*\}$/.test(text)
      ? /^\{(qname|qtype|client_ip|client_port|protocol|server_ip|server_port)\}$/.test(text) || text.includes('/')
      : !text.startsWith('0x') || /^0x([0-9a-fA-F]{2})*$/.test(text),
};

const EDNS0_VALUES = new Map([
  ['local', [number(65535), optionData]],
  ['nsid', []],
  ['subnet', [number(32), number(128)]],
]);

export function checkEdns0({ name, args }: Line, release: Release): void {
  const [option, action] = args.map(({ text }) => text.toLowerCase());
  if (action === 'unset' && release.since('1.12.3')) return;
  const reverts = args.at(-1)?.text === 'revert' && release.since('1.11.4');
  const required = [
    inAnyCase(oneOf(...EDNS0_VALUES.keys())),
    inAnyCase(oneOf('set', 'append', 'replace')),
    ...(EDNS0_VALUES.get(option ?? '') ?? []),
  ];
  checkLine(
    { name, args: reverts ? args.slice(0, -1) : args },
    { example: 'rewrite edns0 subnet set 24 56', required },
    release,
  );
}
