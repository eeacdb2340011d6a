import type { Cache } from '../cache/cache.js';
import { type Replacement, withReplaced } from '../cache/overlay.js';
import { type Finding, isDenial } from '../engine/finding.js';
import type { Validation } from '../engine/validate.js';
import { type Steps, waitFor } from '../fairness/steps.js';
import { type APIReader, distinct } from '../kube/api-reader.js';
import type { Context } from '../model/context.js';
import type { Selection } from '../resources/resource.js';
import type { Deadline } from './deadline.js';

/** A verdict, and the state that it was reached on. */
export interface Judged {
  readonly context: Context;
  readonly validation: Validation;
  /** Why it could not be confirmed, if it could not. */
  readonly unconfirmed?: { readonly error: unknown };
}

/** One read can call for another: an owner that has gone leaves the question of who has its address now. */
const MAX_ROUNDS = 3;
/** One confirmed denial settles a write, however many more it has. */
const MAX_OBJECTS_A_ROUND = 4;
/** With more objects in a namespace, judging again costs less than finding out whether one has changed. */
const MAX_COMPARED = 20_000;

export const needsConfirming = ({ restsOn }: Finding): boolean => restsOn !== undefined && restsOn.length > 0;

/** Reads again what the findings rest on, in case the cache lags, and judges the write on that. */
export function* confirm(
  first: Judged,
  judge: (context: Context) => Judged,
  reader: Pick<APIReader, 'read'>,
  deadline: Deadline,
): Steps<Judged> {
  let judged = first;
  let isJustJudged = true;
  const done: Selection[] = [];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const { findings } = judged.validation;
    const denials = findings.filter(isDenial);
    const wanted = distinct(
      (denials.length > 0 ? denials : findings).flatMap(({ restsOn }) => restsOn ?? []),
      done,
    );
    const selections = [
      ...wanted.filter(({ name }) => name === undefined),
      ...wanted.filter(({ name }) => name !== undefined).slice(0, MAX_OBJECTS_A_ROUND),
    ];
    if (selections.length === 0) break;
    try {
      const { cache } = judged.context;
      // The watch may deliver an object while it is being read, so this is noted before the wait.
      const judgedOn = isJustJudged ? selections.map((one) => versionsIn(one, cache)) : [];
      const fresh = yield* waitFor(deadline.race(reader.read(selections)));
      isJustJudged = fresh.some((one, index) => !isUnchanged(one, judgedOn[index]));
      if (isJustJudged) judged = judge({ ...judged.context, cache: withReplaced(cache, fresh) });
    } catch (error) {
      return { ...judged, unconfirmed: { error } };
    }
    done.push(...selections);
    const isRead = (finding: Finding): boolean => distinct(finding.restsOn ?? [], done).length === 0;
    if (judged.validation.findings.some((finding) => isDenial(finding) && isRead(finding))) break;
  }
  return judged;
}

type Versions = ReadonlyMap<string, number>;

/** The resourceVersions of the selection's objects, by name. Undefined if one has none, or if they are too many. */
function versionsIn({ resource, namespace, name }: Selection, cache: Cache): Versions | undefined {
  const records =
    name === undefined ? cache.list(resource, namespace) : [cache.get(resource, namespace, name) ?? []].flat();
  const versions = new Map<string, number>();
  for (const record of records) {
    if (!record.version || versions.size === MAX_COMPARED) return undefined;
    versions.set(record.name, record.version);
  }
  return versions;
}

function isUnchanged({ resource, namespace, store }: Replacement, versions: Versions | undefined): boolean {
  if (versions?.size !== store.count(resource)) return false;
  for (const [name, version] of versions) if (store.get(resource, namespace, name)?.version !== version) return false;
  return true;
}

/** For a write that fails open: a denial that could not be confirmed is a warning. */
export function withBenefitOfDoubt(finding: Finding): Finding {
  return needsConfirming(finding) && isDenial(finding) ? { ...finding, action: 'warn' } : finding;
}
