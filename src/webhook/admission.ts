import jsonPatch from 'fast-json-patch';
import type { Cache } from '../cache/cache.js';
import { withReplaced } from '../cache/overlay.js';
import type { Catalog } from '../engine/catalog.js';
import { mutate } from '../engine/mutate.js';
import { asScales, changesOf, type Request } from '../engine/request.js';
import { validate } from '../engine/validate.js';
import { type Steps, waitFor } from '../fairness/steps.js';
import type { AccessReviews } from '../kube/access-reviews.js';
import type { APIReader } from '../kube/api-reader.js';
import { SchemaError } from '../meta/schema.js';
import { type AddressChange, isAddressChange } from '../model/addresses/published.js';
import type { Context } from '../model/context.js';
import type { Policy } from '../policy/policy.js';
import { ptrRules } from '../rules/ptr/index.js';
import { type AddressGuards, admitAddresses, mustJudge } from './address-admission.js';
import { confirm, type Judged, needsConfirming, withBenefitOfDoubt } from './confirm.js';
import { Deadline } from './deadline.js';
import { bug, unjudged, unread, unreadable } from './evaluation-errors.js';
import { Naming, reworded } from './naming.js';
import { CLEAN, type EvaluationError, type Outcome } from './outcome.js';

/** What admission knows of the cluster. A snapshot is never stale, and has nothing to read again or to race with. */
export interface ClusterState extends Pick<AddressGuards, 'reservations'> {
  /** The cache, with what is unknown in it as of now. */
  cache(): Cache;
  /** Why the address rules can't judge, or undefined while they can. */
  staleness(): string | undefined;
  /** While the pods are being listed again, a cache with those that bear on the change read from the API server. */
  lookUpPods?(change: AddressChange): Promise<Cache> | undefined;
  readonly reader?: Pick<APIReader, 'read'>;
}

export interface Call {
  /** It came by a fail-closed route. */
  readonly failClosed: boolean;
  readonly dryRun: boolean;
  /** How long the API server will wait for the answer, if it said. */
  readonly timeoutMs?: number | undefined;
}

/** However it is registered, dnsguard's own trouble must never block the repair of the cluster, or of itself. */
export function isClosed(namespace: string, failClosed: boolean, ownNamespace: string | undefined): boolean {
  return failClosed && namespace !== 'kube-system' && namespace !== ownNamespace;
}

export interface AdmissionSetup extends Pick<AddressGuards, 'quarantine'> {
  readonly catalog: Catalog;
  readonly state: ClusterState;
  readonly policy: () => Policy;
  readonly ownNamespace: string | undefined;
  /** Without it, as for a snapshot, only the policy hides names. */
  readonly access?: Pick<AccessReviews, 'recall' | 'ask'>;
}

/** Wraps the pure engine in what a live cluster needs: its cache lags, its writes race, and calls to it fail. */
export class Admission {
  readonly catalog: Catalog;

  constructor(private readonly setup: AdmissionSetup) {
    this.catalog = setup.catalog;
  }

  *mutate(request: Request, call: Call): Steps<Outcome> {
    const closed = isClosed(namespaceOf(request), call.failClosed, this.setup.ownNamespace);
    const deadline = new Deadline(call.timeoutMs);
    const context = this.#context();
    const outcome = mutateOn(request, context, this.catalog, closed);

    // The Services that a certificate must cover are often applied a moment before it.
    const inputs = new Set(
      this.catalog.mutations.flatMap(({ id, inputs }) => (outcome.applied.includes(id) ? inputs.required : [])),
    );
    const { reader } = this.setup.state;
    if (!reader || inputs.size === 0) return outcome;
    try {
      const selections = [...inputs].map((resource) => ({ resource, namespace: namespaceOf(request) }));
      const cache = withReplaced(context.cache, yield* waitFor(deadline.race(reader.read(selections))));
      return mutateOn(request, { ...context, cache }, this.catalog, closed);
    } catch (error) {
      // An old cache still gives a better patch than none.
      return { ...outcome, errors: [...outcome.errors, unread(error)] };
    }
  }

  *validate(request: Request, call: Call): Steps<Outcome> {
    const closed = isClosed(namespaceOf(request), call.failClosed, this.setup.ownNamespace);
    try {
      return yield* this.#validate(request, call, closed);
    } catch (error) {
      return unreadable(error, closed);
    }
  }

  *#validate(request: Request, call: Call, closed: boolean): Steps<Outcome> {
    const { catalog, state, access, quarantine } = this.setup;
    const { reader, reservations } = state;
    const deadline = new Deadline(call.timeoutMs);
    const errors: EvaluationError[] = [];

    // 1. Judge the write on the cache.
    const asks = this.setup.policy().hideOtherTenants === undefined;
    const naming = asks && access && request.user ? new Naming(access, request.user) : undefined;
    const cached = this.#context(naming);
    const changes = asScales(
      changesOf(request, cached.policy, ({ checkOnly }) => !checkOnly),
      request,
      cached.cache,
    );
    const change = changes.find(isAddressChange);
    const lookUp = change && state.lookUpPods?.(change);
    const cache =
      lookUp && (yield* waitFor(deadline.race(lookUp).catch((error: unknown) => void errors.push(unread(error)))));
    const judge = (context: Context): Judged => ({ context, validation: validate(changes, context, { catalog }) });
    let judged = judge(cache ? { ...cached, cache } : cached);

    // 2. Where the cache may lag behind what a finding rests on, ask the API server and judge again.
    if (reader && judged.validation.findings.some(needsConfirming))
      judged = yield* confirm(judged, judge, reader, deadline);
    const { context, validation, unconfirmed } = judged;
    const write = change && { change, context, isClosed: closed, dryRun: call.dryRun, naming, deadline };
    const refuses = (): boolean => write !== undefined && mustJudge(write);
    const { exempted } = validation;
    let { findings } = validation;
    if (naming?.hasQuestions && (yield* waitFor(naming.ask(deadline))))
      findings = reworded(findings, judge({ ...context }).validation.findings);
    if (unconfirmed) errors.push(unread(unconfirmed.error));
    if (unconfirmed && !refuses()) findings = findings.map(withBenefitOfDoubt);

    // 3. Say what could not be judged. Only new addresses are refused for that.
    const skipped = validation.skipped.filter(({ reason }) => reason !== 'omitted');
    const isBlind = skipped.some(({ id }) => ptrRules.some((rule) => rule.id === id));
    errors.push(...unjudged(skipped, isBlind ? state.staleness() : undefined, isBlind && refuses()));
    for (const failure of validation.failures) errors.push(bug(failure, refuses()));

    // 4. Reserve new names, and tell quarantine. Where the address rules could not judge, there is nothing to reserve.
    const guards = { quarantine, reservations: isBlind ? undefined : reservations };
    const judgedOutcome = { ...CLEAN, findings, exempted, skipped, errors };
    const outcome = write ? yield* admitAddresses(write, judgedOutcome, guards) : judgedOutcome;
    const isClean = [outcome.findings, outcome.exempted, skipped, outcome.errors].every(({ length }) => length === 0);
    return isClean ? CLEAN : outcome;
  }

  #context(naming?: Naming): Context {
    return { cache: this.setup.state.cache(), policy: this.setup.policy(), now: Date.now(), mayRead: naming?.mayRead };
  }
}

function mutateOn(request: Request, context: Context, { mutations }: Catalog, closed: boolean): Outcome {
  try {
    const { object, applied, warnings, failures } = mutate(request, context, mutations);
    if (applied.length + warnings.length + failures.length === 0) return CLEAN;
    const patch = jsonPatch.compare(request.object, object);
    return { ...CLEAN, patch, applied, warnings, errors: failures.map((failure) => bug(failure, closed)) };
  } catch (error) {
    // A field of the wrong type is for the API server's own validation to report, which comes next.
    return unreadable(error, closed && !(error instanceof SchemaError));
  }
}

/** The review's own check has made sure that it is a name, if the kind has one. */
function namespaceOf({ object }: Request): string {
  return (object.metadata as { namespace?: string } | undefined)?.namespace ?? '';
}
