// From a Service back to the names that a Corefile rewrites to it.
import { serviceName } from '../../dns/names.js';
import { memoizeOn } from '../memoize.js';
import { exampleOf, type NameMatch, replaceName } from './plugins/rewrite.js';
import type { Corefile } from './server.js';
import { displayName, fqdn } from './zones.js';

const MOST_PATTERNS = 20;

const rewritesIn = memoizeOn(({ servers }: Corefile) => {
  const exact = new Map<string, string[]>();
  const patterns: { match: NameMatch; to: string; end: string }[] = [];
  for (const rule of servers.flatMap(({ plugins }) => plugins.rewrite ?? [])) {
    if (rule.field !== 'name') continue;
    const { match, to } = rule;
    if (match.kind === 'exact')
      exact.set(fqdn(to), [...(exact.get(fqdn(to)) ?? []), displayName(match.text)].slice(0, MOST_PATTERNS));
    const end =
      match.kind === 'exact' || patterns.length === MOST_PATTERNS ? undefined : exampleOf(match)?.replace(/^www\./, '');
    if (end !== undefined) patterns.push({ match, to, end });
  }
  return { exact, patterns };
});

/** Of a pattern, only names that start with the Service's own are found. The empty name stands for a whole namespace. */
export function namesRewrittenTo(
  { namespace, name }: { namespace: string; name: string },
  corefile: Corefile,
  clusterDomain: string,
): string[] {
  const { exact, patterns } = rewritesIn(corefile);
  const target = fqdn(serviceName(name, namespace, clusterDomain));
  if (name === '') return [...exact].flatMap(([to, names]) => (to.endsWith(target) ? names : []));
  const found = patterns.flatMap(({ match, to, end }) =>
    [end, `${name}.${end}`, `${name}.${namespace}.${end}`].filter(
      (from) => fqdn(replaceName(match, from, to) ?? '') === target,
    ),
  );
  return [...(exact.get(target) ?? []), ...found.map(displayName)];
}
