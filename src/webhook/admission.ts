import { hasNewClaims, isClaimChange } from '../model/addresses/published.js';
import type { Change, Context } from '../model/context.js';
import type { FreshReads } from '../kube/api-reader.js';
import type { Reservations } from '../kube/reservations/index.js';
import { ShapeError } from '../meta/schema.js';
import type { ClusterView } from '../cache/cache.js';
import type { Finding } from '../engine/finding.js';
import { mutate } from '../engine/mutate.js';
import { collectionsBehind } from '../engine/recheck.js';
import { changeOf, type Request } from '../engine/request.js';
import { failsClosed, validate, type Validation } from '../engine/validate.js';
import { mutations } from '../mutations/index.js';
import { scopeOf } from '../policy/exemptions.js';
import { modeOf } from '../policy/modes.js';
import type { Policy } from '../policy/policy.js';
import { rules } from '../rules/index.js';
import { bug, unread, unreadable, unreserved } from './evaluation-errors.js';
import { CLEAN, type Lapse, type Outcome } from './outcome.js';
import { claimsToReserve, judgeConflicts } from './reserved-claims.js';

/** What admission knows of the cluster. A snapshot is never stale, and has nothing to read again or to race with. */
export interface Knowledge {
  readonly view: ClusterView;
  /** Why the view can't be relied on, or undefined while it can. */
  staleness(): string | undefined;
  readonly freshReads?: Pick<FreshReads, 'view'>;
  readonly reservations?: Pick<Reservations, 'check' | 'reserve'>;
}

export interface Call {
  /** It came by a fail-closed route. */
  readonly failClosed: boolean;
  readonly dryRun: boolean;
}

/** For all of a review's API calls together. The chart gives a webhook 10 s. */
const DEADLINE_MS = 8000;

/** Wraps the pure engine in what a live cluster needs: it lags, its writes race, and calls to it fail. */
export class Admission {
  constructor(
    private readonly knowledge: Knowledge,
    private readonly policy: () => Policy,
    private readonly ownNamespace: string | undefined,
  ) {}

  /** Returns a promise only where the API server has to be asked. */
  mutate(request: Request, call: Call): Outcome | Promise<Outcome> {
    const closed = this.#isClosed(request, call);
    const outcome = this.#mutate(request, this.#context(), closed);
    const needs = mutations.flatMap(({ id, needs }) => (outcome.applied.includes(id) ? needs : []));
    const { freshReads } = this.knowledge;
    if (!freshReads || needs.length === 0) return outcome;
    // The Services that a certificate must cover are often applied a moment before it.
    const collections = needs.map((kind) => ({ kind, namespace: namespaceOf(request) }));
    return until(AbortSignal.timeout(DEADLINE_MS), freshReads.view(collections)).then(
      (view) => this.#mutate(request, { ...this.#context(), view }, closed),
      // An old view still gives a better patch than none.
      (error: unknown) => ({ ...outcome, lapses: [...outcome.lapses, unread(error)] }),
    );
  }

  #mutate(request: Request, context: Context, closed: boolean): Outcome {
    try {
      const { patch, applied, warnings, failures } = mutate(request, context);
      if (patch.length + warnings.length + failures.length === 0) return CLEAN;
      return { ...CLEAN, patch, applied, warnings, lapses: failures.map((failure) => bug(failure, closed)) };
    } catch (error) {
      // A field of the wrong type is for the API server's own validation to report, which comes next.
      return unreadable(error, closed && !(error instanceof ShapeError));
    }
  }

  /** Returns a promise only where the API server has to be asked. */
  validate(request: Request, call: Call): Outcome | Promise<Outcome> {
    const closed = this.#isClosed(request, call);
    try {
      const change = changeOf(request);
      if (!change) return CLEAN;
      const context = this.#context();
      const stale = this.knowledge.staleness();
      if (stale) return withoutView(change, context, stale, closed);

      const validation = validate(change, context);
      if (!this.#mustAsk(change, context, validation)) {
        return outcomeOf(validation, validation.failures.length > 0 && mustJudge(change, context, closed));
      }
      return this.#ask(change, context, validation, { ...call, failClosed: mustJudge(change, context, closed) }).catch(
        (error: unknown) => unreadable(error, closed),
      );
    } catch (error) {
      return unreadable(error, closed);
    }
  }

  #mustAsk(change: Change, context: Context, { findings }: Validation): boolean {
    const { freshReads, reservations } = this.knowledge;
    if (freshReads && findings.some((finding) => finding.restsOn)) return true;
    return reservations !== undefined && !findings.some(isDenial) && claimsToReserve(change, context).length > 0;
  }

  async #ask(change: Change, context: Context, validation: Validation, call: Call): Promise<Outcome> {
    const { freshReads, reservations } = this.knowledge;
    const { failClosed, dryRun } = call;
    const deadline = AbortSignal.timeout(DEADLINE_MS);
    const lapses: Lapse[] = [];

    if (freshReads && validation.findings.some((finding) => finding.restsOn)) {
      const collections = collectionsBehind(validation.findings, change.user, context);
      const view = await until(deadline, freshReads.view(collections)).catch((error: unknown) => {
        lapses.push(unread(error));
        return this.knowledge.view;
      });
      context = { ...context, view };
      validation = validate(change, context);
      if (lapses.length > 0 && !failClosed)
        validation = { ...validation, findings: validation.findings.map(withBenefitOfDoubt) };
    }

    // Taken from the same moment as the verdict, and kept: while the reservation is under way, the view moves on.
    const claims = claimsToReserve(change, context);
    if (reservations && claims.length > 0 && !validation.findings.some(isDenial)) {
      const [namespace, addresses] = [change.record.namespace, claims.map(({ address }) => address)];
      try {
        const attempt = dryRun
          ? reservations.check(namespace, addresses)
          : reservations.reserve(namespace, addresses, deadline);
        const lost = judgeConflicts(change, context, claims, await until(deadline, attempt));
        validation.findings.push(...lost.findings);
        validation.exempted.push(...lost.exempted);
      } catch (error) {
        lapses.push(unreserved(error, failClosed));
      }
    }
    return outcomeOf(validation, failClosed, lapses);
  }

  #context(): Context {
    return { view: this.knowledge.view, policy: this.policy(), now: Date.now() };
  }

  // However it is registered, dnsguard's own trouble must never block the repair of the cluster, or of itself.
  #isClosed(request: Request, { failClosed }: Call): boolean {
    const namespace = namespaceOf(request);
    return failClosed && namespace !== 'kube-system' && namespace !== this.ownNamespace;
  }
}

const isDenial = (finding: Finding): boolean => finding.action === 'deny';

/** The review's own check has made sure that it is a name, if the kind has one. */
function namespaceOf({ object }: Request): string {
  return (object.metadata as { namespace?: string } | undefined)?.namespace ?? '';
}

/** Only a new claim under an enforced address rule is ever refused unjudged. A finalizer can always be removed. */
function mustJudge(change: Change, context: Context, closed: boolean): boolean {
  return closed && isClaimChange(change) && hasNewClaims(change) && failsClosed(change, context);
}

function outcomeOf({ findings, exempted, failures }: Validation, closed: boolean, lapses: Lapse[] = []): Outcome {
  if (findings.length + exempted.length + failures.length + lapses.length === 0) return CLEAN;
  return { ...CLEAN, findings, exempted, lapses: [...lapses, ...failures.map((failure) => bug(failure, closed))] };
}

/** Runs the rules that need no view, and doesn't guess at the others. */
function withoutView(change: Change, context: Context, stale: string, closed: boolean): Outcome {
  const refuses = mustJudge(change, context, closed);
  const matching = rules.filter(
    ({ id, matches }) =>
      matches[change.kind]?.includes(change.operation) && modeOf(context.policy, id, scopeOf(change.record)) !== 'off',
  );
  const selfContained = matching.filter((rule) => rule.needs(change, context).length === 0);
  const message = refuses
    ? `New addresses can't be judged: ${stale}. Try again shortly.`
    : `This write was not checked against the cluster: ${stale}.`;
  const lapses: Lapse[] = selfContained.length < matching.length ? [{ cause: 'stale-view', message, refuses }] : [];
  return outcomeOf(validate(change, context, selfContained), refuses, lapses);
}

function withBenefitOfDoubt(finding: Finding): Finding {
  return finding.restsOn && isDenial(finding) ? { ...finding, action: 'warn' } : finding;
}

/** Stops waiting at the deadline. The work may be shared with others, and goes on. */
function until<T>(deadline: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(new Error(`no answer within ${DEADLINE_MS / 1000} s`));
    if (deadline.aborted) giveUp();
    deadline.addEventListener('abort', giveUp);
    void work.then(resolve, reject).finally(() => deadline.removeEventListener('abort', giveUp));
  });
}
