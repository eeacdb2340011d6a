import type { Labels } from '../../meta/selectors.js';
import type { Budget } from './budget.js';
import { CONTROLLER_LABELS, type Peer } from './peer.js';
import type { Applied } from './evaluator.js';
import type { TrafficPolicy } from './policy.js';
import { NAMESPACE_NAME, type Requirement } from './selector.js';

type ByLabel = Map<string, Map<string, TrafficPolicy[]>>;

/** Finds the policies that may select a pod without trying them all. Each is filed under one label that it requires. */
export class PolicyIndex {
  readonly #byLabel = { pod: new Map(), namespace: new Map() } as Record<'pod' | 'namespace', ByLabel>;
  readonly #needNamespaceLabels: TrafficPolicy[] = [];
  readonly #unfiled: TrafficPolicy[] = [];

  constructor(policies: Iterable<TrafficPolicy>) {
    for (const policy of policies) this.#add(policy);
  }

  /** Adds to `applied` the policies that select the pod, or may. Its labels and its namespace's name must be known. */
  select(pod: Peer, budget: Budget, applied: Applied[] = []): Applied[] {
    const tryAll = (policies: readonly TrafficPolicy[] | undefined): void => {
      for (const policy of policies ?? []) {
        if (!budget.spend(1 + policy.subject.cost)) return;
        const match = policy.subject.matches(pod);
        if (match !== 'no') applied.push({ policy, match });
      }
    };
    const lookUp = (index: ByLabel, labels: Labels | undefined): void => {
      if (index.size === 0) return;
      for (const key in labels) if (budget.spend(1)) tryAll(index.get(key)?.get(labels[key] ?? ''));
    };
    tryAll(this.#unfiled);
    lookUp(this.#byLabel.pod, pod.labels);
    lookUp(this.#byLabel.namespace, pod.namespaceLabels ?? { [NAMESPACE_NAME.key]: pod.namespace ?? '' });
    if (!pod.namespaceLabels) tryAll(this.#needNamespaceLabels);
    return applied;
  }

  #add(policy: TrafficPolicy): void {
    const rarest = this.#rarest(policy.subject.requirements);
    if (!rarest || rarest.of === 'service-account') {
      this.#unfiled.push(policy);
      return;
    }
    const { of, key, values } = rarest;
    const byValue = this.#byLabel[of].get(key) ?? new Map<string, TrafficPolicy[]>();
    this.#byLabel[of].set(key, byValue);
    for (const value of new Set(values)) {
      const list = byValue.get(value) ?? [];
      byValue.set(value, list);
      list.push(policy);
    }
    if (of === 'namespace' && key !== NAMESPACE_NAME.key) this.#needNamespaceLabels.push(policy);
  }

  /** The requirement under which the fewest policies are filed so far. Many share a label such as their release's name. */
  #rarest(requirements: readonly Requirement[]): Requirement | undefined {
    let [rarest, fewest]: [Requirement | undefined, number] = [undefined, Infinity];
    for (const requirement of requirements) {
      const { of, key, values } = requirement;
      if (!values || of === 'service-account' || CONTROLLER_LABELS.has(key)) continue;
      const filed = this.#byLabel[of].get(key)?.get(values[0] ?? '')?.length ?? 0;
      if (filed < fewest) [rarest, fewest] = [requirement, filed];
    }
    return rarest;
  }
}
