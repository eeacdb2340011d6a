// A CNAME has one target and stands alone, unless Route 53 serves it as an alias.
import { find } from '../../collections/iterables.js';
import { hostnamesIn, type Targets } from '../../dns/targets.js';
import { quoted } from '../../text/quoted.js';

/** Targets, and how Route 53 is to serve a hostname among them. */
interface Aliased {
  readonly targets: Targets;
  readonly set: { readonly alias: string };
}

/** Why these can't be the records of one name, as the rest of a sentence about it. Undefined if they can. */
export function whyClashing(all: readonly Aliased[]): string | undefined {
  const withCname = all.filter(({ targets }) => targets.has('CNAME'));
  const [first] = withCname;
  if (!first) return undefined;
  // Two are enough to tell, however many there are.
  const [one, another] = new Set(withCname.flatMap(({ targets }) => hostnamesIn(targets).slice(0, 2)));
  if (one !== undefined && another !== undefined) {
    return `would be a CNAME to both ${quoted(one)} and ${quoted(another)}, and a CNAME has one target`;
  }
  const servedAs = aliasTypes(first);
  for (const { targets } of all) {
    const beside =
      servedAs.length > 0
        ? servedAs.find((type) => targets.has(type))
        : find(targets.keys(), (type) => type !== 'CNAME');
    if (beside) return `would have a CNAME beside a record of type ${beside}, and a CNAME must stand alone`;
  }
  return undefined;
}

/** The names of AWS's own that external-dns turns into an alias unasked. */
const ALIAS_TARGET =
  /\.((elb|execute-api)\.[-a-z\d]+|[-a-z\d]+\.(elb|vpce))\.amazonaws\.com(\.cn)?$|\.(cloudfront\.net|awsglobalaccelerator\.com)$/;

/** The types of record as which Route 53 serves the CNAME. Empty where it stays a CNAME. */
export function aliasTypes({ targets, set: { alias } }: Aliased): string[] {
  if (alias === 'A' || alias === 'AAAA') return [alias];
  const isAlias = alias === 'true' || (alias !== 'false' && ALIAS_TARGET.test(hostnamesIn(targets)[0] ?? ''));
  return isAlias ? ['A', 'AAAA'] : [];
}
