// From a Service back to the names that a Corefile rewrites to it.
import { serviceName } from '../../dns/names.js';
import { keyOfQuery, serviceKey } from '../../resources/name-uses.js';
import { memoizeOn } from '../memoize.js';
import { exampleOf, type NameMatch, replaceName } from './plugins/rewrite.js';
import type { Corefile } from './server.js';
import { displayName, fqdn } from './zones.js';

/** A regular expression costs far more to try than a suffix. */
const MOST = { patterns: 200, regexes: 20, names: 100 };

const rewritesIn = memoizeOn(({ servers }: Corefile) => {
  /** By the key of the target's Service, which its members and ports share. */
  const exact = new Map<string, string[]>();
  const patterns: { match: NameMatch; to: string; end: string }[] = [];
  let regexes = 0;
  for (const rule of servers.flatMap(({ plugins }) => plugins.rewrite ?? [])) {
    if (rule.field !== 'name') continue;
    const { match, to } = rule;
    if (match.kind === 'exact') {
      const key = keyOfQuery(displayName(fqdn(to)));
      exact.set(key, [...(exact.get(key) ?? []), displayName(match.text)].slice(0, MOST.names));
    }
    const isTooMany = patterns.length === MOST.patterns || (match.kind === 'regex' && ++regexes > MOST.regexes);
    const end = match.kind === 'exact' || isTooMany ? undefined : endOf(match);
    if (end !== undefined) patterns.push({ match, to, end });
  }
  return { exact, patterns };
});

function endOf(match: NameMatch): string | undefined {
  return match.kind === 'suffix' ? match.text.replace(/^\./, '') : exampleOf(match)?.replace(/^www\./, '');
}

/**
 * Of a pattern, only names that start with the Service's own are found. The empty name stands for a whole namespace.
 * A result with a leading dot stands for all the names under it.
 */
export function namesRewrittenTo(
  { namespace, name }: { namespace: string; name: string },
  corefile: Corefile,
  clusterDomain: string,
): string[] {
  const { exact, patterns } = rewritesIn(corefile);
  const key = serviceKey(namespace, name);
  const label = name || 'any';
  const target = fqdn(serviceName(label, namespace, clusterDomain));
  const found = patterns.flatMap(({ match, to, end }) =>
    [end, `${label}.${end}`, `${label}.${namespace}.${end}`]
      .filter((from) => fqdn(replaceName(match, from, to) ?? '') === target)
      .map(displayName),
  );
  if (name !== '') return [...(exact.get(key) ?? []), ...found.flatMap((from) => [from, `.${from}`])];
  const named = [...exact].flatMap(([to, names]) => (to.startsWith(key) ? names : []));
  return [...named, ...found.map((from) => from.slice(label.length))];
}
