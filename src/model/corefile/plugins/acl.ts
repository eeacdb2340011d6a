import { parseRange, type Range, rangeContains } from '../../../dns/ranges.js';
import { code, CorefileError, type Place } from '../diagnostic.js';
import { type NoHandler, noHandler, type Request, type Serve } from '../request.js';
import { checkLine, type Line, notInRelease } from '../syntax.js';
import { textsOf } from '../tokens.js';
import { recordType, type Value, word } from '../values.js';
import type { Lifetime, Release } from '../version.js';
import { matchZone } from '../zones.js';
import { type Plugin, zonesOrBlock } from './plugin.js';

interface AclPolicy {
  readonly place: Place;
  /** allow, block, filter or drop. */
  readonly action: string;
  /** Undefined for all. */
  readonly types: readonly string[] | undefined;
  readonly clients: readonly Range[] | undefined;
}

interface Acl {
  readonly zones: readonly string[];
  readonly policies: readonly AclPolicy[];
}

const ACTIONS = new Map<string, Lifetime>([
  ['allow', {}],
  ['block', {}],
  ['filter', { since: '1.8.2' }],
  ['drop', { since: '1.10.1' }],
]);
const EXAMPLE = 'allow type A AAAA net 10.0.0.0/8';

const client: Value = { what: 'an address or a range', accepts: (text) => parseRange(text) !== undefined };

export const acl: Plugin<{ serve: Serve<NoHandler> }> = {
  syntax: () => ({
    example: 'acl',
    repeats: 'read',
    more: word,
    options: {},
    otherLines: { example: EXAMPLE, more: word },
  }),
  setUp(directives, setup) {
    const rules = directives.map(({ args, options }) => ({
      zones: zonesOrBlock(args, setup),
      policies: options.map((line) => readPolicy(line, setup.release)),
    }));
    return { serve: (request) => serve(rules, request) };
  },
};

function readPolicy({ name, args }: Line, release: Release): AclPolicy {
  const action = name.text.toLowerCase();
  const lifetime = ACTIONS.get(action);
  const fix = `Write it as in ${code(EXAMPLE)}.`;
  if (!lifetime) throw new CorefileError(name, `${code(name.text)} is not an action of \`acl\``, fix, true);
  if (!release.has(lifetime)) throw notInRelease(name, lifetime, release);

  const starts = args.flatMap(({ text }, index) => (/^(type|net)$/i.test(text) ? [index] : []));
  if (args[0] && starts[0] !== 0)
    throw new CorefileError(name, `${code(args[0].text)} needs \`net\` or \`type\` before it`, fix);
  const sections = { type: new Array<string[]>(), net: new Array<string[]>() };
  for (const [i, start] of starts.entries()) {
    const [keyword = name, ...words] = args.slice(start, starts[i + 1]);
    const [section, value] = /^type$/i.test(keyword.text) ? [sections.type, recordType] : [sections.net, client];
    // CoreDNS reads no further than a star.
    const star = textsOf(words).indexOf('*');
    const syntax = { example: EXAMPLE, required: star < 0 ? [value] : [], more: value };
    checkLine({ name: keyword, args: star < 0 ? words : words.slice(0, star) }, syntax, release);
    section.push(textsOf(words));
  }
  const listed = (section: string[][]): string[] | undefined =>
    section.length === 0 || section.flat().includes('*') ? undefined : section.flat();
  const clients = listed(sections.net)?.flatMap((text) => parseRange(text) ?? []);
  const isEveryone = clients?.some(({ address, prefix }) => address === '0.0.0.0' && prefix === 0);
  return { place: name, action, types: listed(sections.type), clients: isEveryone ? undefined : clients };
}

function serve(rules: readonly Acl[], request: Request): NoHandler | undefined {
  const verdict = applyAcl(rules, request);
  const place = rules.find(({ policies }) => policies.length > 0)?.policies[0]?.place;
  if (verdict === 'depends' && place) request.doubts.push({ place, about: 'acl' });
  if (typeof verdict !== 'object') return undefined;
  const fix = "Above it, allow the pods' range, as in `allow net 10.244.0.0/16`.";
  return noHandler('acl', verdict.place, 'this line of `acl` turns the queries away', fix);
}

const MOST_COMPARISONS = 200_000;

/** The line that turns the query away from every one of the clients, `allowed`, or `depends` if they fare differently. */
function applyAcl(rules: readonly Acl[], { name, type, clients }: Request): AclPolicy | 'allowed' | 'depends' {
  const policies = rules
    .filter(({ zones }) => matchZone(name, zones) !== undefined)
    .flatMap((rule) => rule.policies.filter(({ types }) => types?.includes(type) ?? true));
  const last = policies.findIndex((policy) => !policy.clients);
  const reachable = last < 0 ? policies : policies.slice(0, last + 1);
  if (reachable.every(({ action }) => action === 'allow')) return 'allowed';
  if (last >= 0 && reachable.every(({ action }) => action !== 'allow')) return reachable[last] ?? 'allowed';

  const ranges = reachable.reduce((sum, policy) => sum + (policy.clients?.length ?? 1), 0);
  if (clients.length === 0 || clients.length * ranges > MOST_COMPARISONS) return 'depends';
  const refusals = clients
    .map((address) =>
      reachable.find((policy) => policy.clients?.some((range) => rangeContains(range, address)) ?? true),
    )
    .filter((policy) => policy !== undefined && policy.action !== 'allow');
  if (refusals.length === 0) return 'allowed';
  return refusals.length === clients.length ? (refusals[0] ?? 'allowed') : 'depends';
}
