// `--base`: what a commit already had wrong, and which names have been lost since.
import { relative } from 'node:path';
import { storedAs } from '../engine/before-and-after.js';
import type { Finding } from '../engine/finding.js';
import { emptyValidation, report } from '../engine/validate.js';
import { ManifestError } from '../manifest/error.js';
import { keyOf, type ObjectRef } from '../meta/object.js';
import type { Context } from '../model/context.js';
import { domainOf, inDomain, isDomainInDoubt } from '../model/setup/domain.js';
import { hasUses, useProviders } from '../model/uses/uses.js';
import { namespaceFor } from '../policy/exemptions.js';
import { modeOf } from '../policy/modes.js';
import type { ReportError } from '../report/report.js';
import { type Input, onlyObjects, type ReadBatch } from '../repository/input.js';
import type { Versions } from '../repository/versions.js';
import type { OtherRecord } from '../resources/other-objects.js';
import { nameLost } from '../rules/names/name-lost/index.js';
import { follow, type Holder, type LostName, lostSince } from '../rules/names/name-lost/since.js';
import { BatchRun, type RunOptions } from './batch-run.js';
import { identityOfFinding, judge, type Verdict } from './judge.js';

export interface Base {
  readonly versions: Versions;
  /** Something changed whose objects could not be seen, such as a chart that was not rendered. */
  readonly hasUnreadChange: boolean;
}

export interface Lost {
  readonly input: Input;
  readonly finding: Finding;
  /** Each use that it tells of, as its holder's key and the name. */
  readonly covers: readonly string[];
}

export class SinceBase {
  /** Whether any batch may have taken a name from another. */
  readonly #hasLostServices: boolean;
  /** The target's, since no change may certify itself. */
  readonly #domain: string;
  readonly #isDomainInDoubt: boolean;

  constructor(
    private readonly base: Base,
    private readonly options: RunOptions,
  ) {
    const target = { cache: options.target.store, policy: options.policy, now: Date.now() };
    this.#domain = domainOf(target).domain;
    this.#isDomainInDoubt = isDomainInDoubt(target);
    this.#hasLostServices = base.versions.replaced.some((input) =>
      options.records.of(input).some(([{ kind, indexes }]) => kind === 'Service' || 'supplies' in indexes),
    );
  }

  beside(batch: ReadBatch): readonly Input[] {
    return this.base.versions.beside(batch).after;
  }

  hasChanged(batch: ReadBatch, input: Input): boolean {
    return this.base.versions.differenceOf(batch).after.includes(input);
  }

  /** Those of a verdict's findings and errors that the commit had too. A warning doesn't excuse the error that it has become. */
  async olderIn(batch: ReadBatch, verdict: Verdict): Promise<Set<Finding | ReportError>> {
    const findings = verdict.judged.flatMap(({ applied }) => applied.findings);
    if (findings.length + verdict.errors.length === 0) return new Set();
    const { versions } = this.base;
    const old = await judge(versions.counterpartOf(batch).inputs, () => versions.beside(batch).before, this.options);
    const idOf = (finding: Finding, severity = finding.severity): string => `${severity} ${identityOfFinding(finding)}`;
    const had = new Set(
      old.judged.flatMap(({ applied }) => applied.findings.flatMap((one) => [idOf(one), idOf(one, 'warning')])),
    );
    // What did not change was read only once, in the working tree.
    const tops = [versions.base.top, versions.head.top];
    const errors = new Set(
      old.errors.flatMap(({ file = '', message }) => tops.map((top) => `${relative(top, file)} ${message}`)),
    );
    return new Set([
      ...findings.filter((one) => had.has(idOf(one))),
      ...verdict.errors.filter(({ file = '', message }) =>
        errors.has(`${relative(versions.head.top, file)} ${message}`),
      ),
    ]);
  }

  lostIn(batch: ReadBatch): Lost[] {
    const { versions, hasUnreadChange } = this.base;
    const { records } = this.options;
    const { before, after } = versions.differenceOf(batch);
    if (before.length + after.length === 0 && !this.#hasLostServices) return [];
    const [old, own] = [onlyObjects(versions.counterpartOf(batch).inputs), onlyObjects(batch.inputs)];
    const holders = this.#holdersAmong(own);
    if (holders.size === 0) return [];

    const beside = versions.beside(batch);
    const was = this.#inState([], [...beside.before, ...old], (context) =>
      follow(this.#holdersAmong(old).keys(), context),
    );
    const had = new Set(old.flatMap((input) => records.of(input).map(([, record]) => keyOf(record))));
    const isUnsure = (input: Input): boolean =>
      isKustomized(input) ||
      records
        .prepare(input)
        .placeholders.some(({ path }) => !path.includes('containers') && !path.includes('annotations'));
    const circumstances = {
      hadObject: (ref: ObjectRef) => had.has(keyOf(ref)),
      isWhole: !hasUnreadChange && ![...before, ...after].some(isUnsure) && !hasNewErrors(batch, versions),
    };
    return this.#inState(before, [...beside.after, ...own], (context) =>
      lostSince(was, follow(holders.keys(), context), circumstances, context).flatMap((lost) => {
        const input = holders.get(lost.holder) as Input;
        const covers = lost.uses.map(({ holder, host }) => `${keyOf(holder)} ${host.name}`);
        const isDoubtful = isKustomized(input) || this.#isDomainInDoubt;
        return this.#findingsOf(lost, isDoubtful, context).map((finding) => ({ input, finding, covers }));
      }),
    );
  }

  /** Of an object that is defined twice, the last counts. */
  #holdersAmong(inputs: readonly Input[]): Map<Holder, Input> {
    const last = new Map<string, [Holder, Input]>();
    for (const input of inputs) {
      for (const [resource, record] of this.options.records.of(input)) {
        const provider = useProviders.find((one) => one === resource);
        if (provider && hasUses(provider, record))
          last.set(`${provider.id} ${keyOf(record)}`, [[provider, record], input]);
      }
    }
    return new Map(last.values());
  }

  /** The target without some objects, and with others. */
  #inState<T>(without: readonly Input[], inputs: readonly Input[], read: (context: Context) => T): T {
    const { target, policy } = this.options;
    const run = new BatchRun(this.options);
    for (const input of without) run.assume(input, false);
    for (const input of inputs) run.assume(input);
    const result = read(inDomain({ cache: target.store, policy, now: Date.now(), isUnhurried: true }, this.#domain));
    run.finish();
    return result;
  }

  #findingsOf({ holder: [resource, record], violation }: LostName, isUnsure: boolean, context: Context): Finding[] {
    const { policy, user } = this.options;
    const mode = modeOf(policy, nameLost.id, namespaceFor(record));
    if (mode === 'off') return [];
    const named = { ...record, ...(record as Partial<OtherRecord>).ref };
    const change = { ...storedAs(resource, named), operation: 'UPDATE', user } as const;
    const result = emptyValidation();
    const compared = {
      violation: isUnsure ? { ...violation, severity: 'warning' as const } : violation,
      comparison: 'new',
    } as const;
    report(nameLost, [compared], change, { mode, isFinal: true, mayDeny: true }, context, result);
    return result.findings;
  }
}

const isKustomized = ({ kustomized }: Input): boolean => kustomized?.patched === true || kustomized?.renamed === true;

function hasNewErrors(batch: ReadBatch, versions: Versions): boolean {
  const count = ({ inputs }: ReadBatch): number => inputs.filter((one) => one instanceof ManifestError).length;
  return count(batch) > count(versions.counterpartOf(batch));
}
