import { code, CorefileError, type Place } from '../diagnostic.js';
import { groupsOf, type Pattern } from '../patterns.js';
import { type NoHandler, noHandler, type Request, type Serve } from '../request.js';
import { checkLine, type Directive, type Line, notInRelease } from '../syntax.js';
import { formatLine, type Token } from '../tokens.js';
import { inAnyCase, oneOf, recordClass, recordType, word } from '../values.js';
import { fqdn, isDomainName } from '../zones.js';
import { compile, type Plugin, type Setup } from './plugin.js';
import { checkAnswerRules, checkCname, checkEdns0, checkGroups, RCODE_RULE, TTL_RULE } from './rewrite-arguments.js';

const MATCH_KINDS = ['exact', 'prefix', 'suffix', 'substring', 'regex'] as const;

export type NameMatch =
  | { readonly kind: 'exact' | 'prefix' | 'suffix' | 'substring'; readonly text: string }
  | { readonly kind: 'regex'; readonly text: string; readonly pattern: Pattern };

export type Rewrite = {
  readonly place: Place;
  /** Whether later rules are skipped once this one applies. */
  readonly stops: boolean;
} & (
  | {
      readonly field: 'name';
      readonly match: NameMatch;
      readonly to: string;
      /** Whether the records of the answer get the name that was asked for. */
      readonly restoresAnswer: boolean;
    }
  | { readonly field: 'type'; readonly from: string; readonly to: string }
  /** It leaves the question as it is. Without a match, it applies to every query. */
  | { readonly field: 'other'; readonly match?: NameMatch }
);

const matchKind = inAnyCase(oneOf(...MATCH_KINDS));

export const rewrite: Plugin<{ rewrite: Rewrite[]; serve: Serve<NoHandler> }> = {
  syntax: () => ({
    example: 'rewrite name FROM TO',
    repeats: 'read',
    more: word,
    options: {},
    otherLines: { example: '', more: word },
  }),
  setUp(directives, setup) {
    const rules = directives.flatMap((directive) => readRule(directive, setup));
    return { rewrite: rules, serve: (request) => serve(rules, request) };
  },
};

/** A rule is one list of words, whether it is on one line or spread over a block. */
function wordsOf({ name, args, options }: Directive): Token[] {
  if (args.length > 1 && options[0]) {
    const fix = `Move ${code(formatLine(args.filter(({ text }) => !/^(stop|continue)$/i.test(text))))} into the block.`;
    throw new CorefileError(name, '`rewrite` takes a rule on its line or in a block, and not both', fix);
  }
  return [...args, ...options.flatMap((line) => [line.name, ...line.args])];
}

function readRule(directive: Directive, setup: Setup): Rewrite[] {
  const { release } = setup;
  const words = wordsOf(directive);
  const mode = /^(stop|continue)$/i.exec(words[0]?.text ?? '')?.[0].toLowerCase();
  const [name, ...args] = words.slice(mode === undefined ? 0 : 1);
  if (!name) throw new CorefileError(directive.name, '`rewrite` has no rule', 'Write it as in `rewrite name FROM TO`.');
  const line = { name, args };
  const rule = { place: directive.name, stops: mode !== 'continue' };
  const field = name.text.toLowerCase();
  switch (field) {
    case 'name':
      return [{ ...rule, field, ...readNameRule(line, setup) }];
    case 'type':
    case 'class': {
      const value = inAnyCase(field === 'type' ? recordType : recordClass);
      checkLine(
        line,
        { example: `rewrite ${field} ANY ${field === 'type' ? 'HINFO' : 'IN'}`, required: [value, value] },
        release,
      );
      const [from = '', to = ''] = args.map(({ text }) => text.toUpperCase());
      if (field === 'type') return [{ ...rule, field, from, to }];
      return from === 'IN' ? [{ ...rule, field: 'other' }] : [];
    }
    case 'ttl':
    case 'rcode': {
      const { since, example, values } = field === 'ttl' ? TTL_RULE : RCODE_RULE;
      if (!release.has({ since })) throw notInRelease(name, { since }, release);
      const hasKind = args.length > values.length + 1;
      checkLine(line, { example, required: [...(hasKind ? [matchKind] : []), word, ...values] }, release);
      return [{ ...rule, field: 'other', match: readMatch(args, hasKind, setup) }];
    }
    case 'edns0':
      checkEdns0(line, release);
      return [{ ...rule, field: 'other' }];
    case 'cname':
      checkCname(line, setup);
      return [{ ...rule, field: 'other' }];
    default:
      throw unknownField(line);
  }
}

function unknownField({ name, args }: Line): CorefileError {
  if (name.text === 'answer') {
    return new CorefileError(
      name,
      '`answer` has no `name` rule before it',
      'Put both in one block: `rewrite stop { ... }`.',
    );
  }
  const isName = name.text.includes('.') || matchKind.mend?.(name.text) === name.text;
  const fix = isName
    ? `Write ${code(formatLine(['rewrite name', name, ...args]))}.`
    : 'Write it as in `rewrite name FROM TO`.';
  return new CorefileError(name, `${code(name.text)} is not something that \`rewrite\` can change`, fix, !isName);
}

function readNameRule(line: Line, setup: Setup): { match: NameMatch; to: string; restoresAnswer: boolean } {
  const hasKind = line.args.length > 2;
  const required = hasKind ? [matchKind, word, word] : [word, word];
  checkLine(
    line,
    { example: 'rewrite name db.corp.example db.shop.svc.cluster.local', required, more: word },
    setup.release,
  );
  const [from = line.name, to = line.name, ...answers] = line.args.slice(hasKind ? 1 : 0);
  const match = readMatch(line.args, hasKind, setup);
  if (match.kind === 'regex') checkGroups(match.pattern, from, to);
  // CoreDNS compiles an exact rule's target, to find it in the answer.
  if (match.kind === 'exact') checkGroups(compileTarget(to, setup), to, from);
  const restores = checkAnswerRules(answers, match.kind, setup);
  return { match, to: fqdn(to.text), restoresAnswer: restores || match.kind === 'exact' };
}

function compileTarget(target: Token, setup: Setup): Pattern | undefined {
  return /^[\w.-]*$/.test(target.text) ? undefined : compile({ ...target, text: fqdn(target.text) }, setup);
}

function readMatch(args: readonly Token[], hasKind: boolean, setup: Setup): NameMatch {
  const kind = MATCH_KINDS.find((name) => hasKind && name === args[0]?.text.toLowerCase()) ?? 'exact';
  const source = args[hasKind ? 1 : 0];
  if (kind !== 'regex') return { kind, text: fqdn(source?.text ?? '') };
  return source ? { kind, text: source.text, pattern: compile(source, setup) } : { kind: 'exact', text: '' };
}

function serve(rules: readonly Rewrite[], request: Request): NoHandler | undefined {
  for (const rule of rules) {
    if (rule.field === 'name') {
      const { place, restoresAnswer } = rule;
      const to = replaceName(rule.match, request.name, rule.to);
      if (to === undefined) continue;
      if (!isDomainName(to))
        return noHandler('rewrite', place, '`rewrite` makes invalid names of them', 'Correct its replacement.');
      request.rewrites.push({ place, from: request.name, to, restoresAnswer });
      request.name = to;
    } else if (rule.field === 'type') {
      if (rule.from !== request.type) continue;
      request.type = rule.to;
    } else if (rule.match && replaceName(rule.match, request.name, '') === undefined) {
      continue;
    }
    if (rule.stops) break;
  }
  return undefined;
}

// Longer than any name, so that a chain of rules can't grow one without end.
const TOO_LONG = 512;

/** The name with what matches replaced, or undefined if it does not match. */
export function replaceName(match: NameMatch, name: string, to: string): string | undefined {
  const { text } = match;
  const target = to.slice(0, TOO_LONG);
  switch (match.kind) {
    case 'exact':
      return name === text ? target : undefined;
    case 'prefix':
      return name.startsWith(text) ? target + name.slice(text.length) : undefined;
    case 'suffix':
      return name.endsWith(text) ? name.slice(0, -text.length) + target : undefined;
    case 'substring':
      return name.includes(text) ? name.replaceAll(text, () => target) : undefined;
    case 'regex': {
      const groups = groupsOf(match.pattern, name);
      return groups && target.replace(/\{(\d+)\}/g, (reference, group: string) => groups[Number(group)] ?? reference);
    }
  }
}

/** A name that it matches. Of a pattern, the literal end is tried: that decides the zone. */
export function exampleOf(match: NameMatch): string | undefined {
  if (match.kind === 'exact') return match.text;
  const literal =
    match.text
      .slice(-300)
      .replaceAll('\\.', '.')
      .replace(/\.?\??\$?$/, '')
      .split(/[^\w.-]/)
      .at(-1) ?? '';
  if (!/\w\.\w/.test(literal) || match.kind === 'prefix') return undefined;
  return [literal, `www${literal}`, `www.${literal}`]
    .map(fqdn)
    .find((name) => !name.startsWith('.') && replaceName(match, name, '') !== undefined);
}
