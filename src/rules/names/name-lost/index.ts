import { take } from '../../../collections/iterables.js';
import { keyOf } from '../../../meta/object.js';
import type { Change, Context } from '../../../model/context.js';
import { clusterCorefile } from '../../../model/corefile/cluster.js';
import { resolveInputs } from '../../../model/resolver/resolve.js';
import { findResolver, resolverAddresses } from '../../../model/setup/dns-service.js';
import { STEPS } from '../../../model/traffic/budget.js';
import { networkOf } from '../../../model/traffic/network.js';
import { type Fate, fateOf, FATES, ofPods } from '../../../model/uses/fate.js';
import { everyUse, type Use, type UseProvider, useProviders, usesOf } from '../../../model/uses/uses.js';
import { namespaceFor } from '../../../policy/exemptions.js';
import { dnsConfigMaps } from '../../../resources/core/dns-config-map.js';
import { namespaces } from '../../../resources/core/namespace.js';
import { services } from '../../../resources/core/service.js';
import { dnsDeployments } from '../../../resources/dns-workload.js';
import { policyResources } from '../../../resources/network-policies.js';
import type { Resource } from '../../../resources/resource.js';
import { podSources, workloads } from '../../../resources/workloads.js';
import { defineStateRule } from '../../rule.js';
import { describeLosses, type Loss } from './describe.js';
import { mentionedIn, reachOf, usesByTurns, usesOfServices } from './reach.js';

const REQUIRED: readonly Resource[] = [services, ...workloads];

/** What one review may spend on each of the two states. `check` has no limit. */
const MAX_LOOKUPS = 1000;
const MAX_STEPS = 2 * STEPS.write.question;

export const nameLost = defineStateRule({
  id: 'name-lost',
  ruleset: 3,
  docs: {
    summary: 'A change takes away a name that something uses.',
    why:
      'It looks up the names that workloads, ExternalNames and webhooks use, before the change and after it. So it finds a ' +
      "Service that goes or loses a port, a StatefulSet's member, a namespace, a line of the Corefile, a network policy, a " +
      'node-local cache, and cluster DNS without pods. In `check` a name that certainly stops resolving is an error, and ' +
      'one that now leaves the cluster is a warning. The webhook only warns, in every mode: using a name gives no hold ' +
      'over its owner. [Uses of names](development/names.md#what-is-read) says what is read.',
    fix: 'Move the callers first. `dnsguard graph --name NAME` lists them.',
  },
  subjects: [services, namespaces, ...podSources, dnsConfigMaps, dnsDeployments, ...policyResources],
  operations: ['CREATE', 'UPDATE', 'SCALE', 'DELETE'],
  inputs: {
    required: REQUIRED,
    optional: [...new Set([...resolveInputs, ...useProviders])].filter((one) => !REQUIRED.includes(one)),
  },
  onlyWarnsOnWrites: true,
  onlyIfWorse: true,
  namespaces: () => [],
  affectedBy(change, context) {
    // Without the cluster's state, nothing is known to have resolved.
    if (change.operation === 'CREATE' && !context.cache.knows(services)) return [];
    const { services: names, queriesOf, ownQueries, corefile, dnsPods } = reachOf(change, context);
    const isStopped =
      (queriesOf !== undefined || ownQueries) && hasPolicies(queriesOf ?? change.record.namespace, context);
    const asksOtherwise = ownQueries && change.previous !== undefined;
    return names?.length || isStopped || asksOtherwise || corefile !== undefined || dnsPods ? [''] : [];
  },
  check: (_, context, change) => (change ? fatesUnder(change, context) : []),
  describe: describeLosses,
});

/** Whether any could bear on a namespace's queries or, for the empty name, on anyone's. */
function hasPolicies(namespace: string, context: Context): boolean {
  const { cache } = context;
  const scopes = ['', namespace, findResolver(context)?.namespace ?? ''];
  return policyResources.some((resource) => {
    const [any] =
      namespace === '' ? cache.namespaces(resource) : scopes.flatMap((one) => [...take(cache.list(resource, one), 1)]);
    return any !== undefined;
  });
}

function fatesUnder(change: Change, context: Context): Loss[] {
  const { services: names = [], queriesOf, ownQueries, corefile, dnsPods } = reachOf(change, context);
  const found = new Map<string, Loss>();
  const add = (use: Use | undefined, fate: Fate | undefined, isPresumed = false): void => {
    const [key, party] = use ? [use.host.name, keyOf(use.caller)] : ['cluster DNS', ''];
    const degree = fate ? FATES.indexOf(fate.is) : -1;
    if (!fate || degree <= (found.get(`${key} ${party}`)?.degree ?? -1)) return;
    const common = { severity: 'warning', blamed: change.record, involves: [], isHidden: degree === 0 } as const;
    found.set(`${key} ${party}`, { ...common, key, degree, affects: [party], use, fate, isPresumed });
  };
  const allowance = new Allowance(context);

  if (dnsPods) add(undefined, fateOfDnsPods(context));
  for (const use of allowance.affords(usesOfServices(namespaceFor(change.record), names, context)))
    add(use, fateOf(use, context, false));
  const stored = ownQueries ? storedUses(change, context) : undefined;
  for (const use of stored
    ? allowance.affords(usesOf(change.resource as UseProvider, change.record, context), true)
    : []) {
    const old = stored?.get(use.host.name);
    const fate = fateOf(old ?? use, context, true);
    const isBlocked = fate?.cause?.is === 'blocked';
    // A new use has lost what an older policy keeps from it. Its other faults are for `host-unresolvable`.
    if (!old && isBlocked) add(use, fateOf(use, context, false), true);
    else if (old && (isBlocked || use.host.sort || fate?.is.startsWith('answered'))) add(use, fate);
  }
  if (queriesOf !== undefined) {
    const uses = queriesOf === '' ? usesByTurns(context) : everyUse(context, queriesOf);
    for (const use of allowance.affords(uses, true)) if (use.isPod) add(use, fateOf(use, context, true));
  }
  // While a Corefile does not load, the running pods keep the last one.
  if (corefile !== undefined && clusterCorefile(context)) {
    const uses = usesByTurns(context, mentionedIn(corefile, context.policy.clusterDomain));
    for (const use of allowance.affords(uses)) add(use, fateOf(use, context, false));
  }
  return [...found.values()].map((loss) => (allowance.isSpent ? { ...loss, isPartial: true } : loss));
}

/** What is left for one state. As a closure, the generator would keep each review's context until a full collection. */
class Allowance {
  isSpent = false;
  #lookups = 0;

  constructor(private readonly context: Context) {}

  *affords(uses: Iterable<Use>, withPolicies = false): Iterable<Use> {
    const { context } = this;
    const budget = withPolicies ? networkOf(context).budget : undefined;
    const limit = (budget?.spent ?? 0) + MAX_STEPS;
    for (const use of uses) {
      this.isSpent ||= !context.isUnhurried && (++this.#lookups > MAX_LOOKUPS || (budget?.spent ?? 0) > limit);
      if (this.isSpent) return;
      yield use;
    }
  }
}

/** Those of the version of the written workload that this state has, by name. */
function storedUses({ resource, record }: Change, context: Context): Map<string, Use> {
  const stored = context.cache.get(resource, record.namespace, record.name);
  return new Map((stored ? usesOf(resource as UseProvider, stored, context) : []).map((use) => [use.host.name, use]));
}

function fateOfDnsPods(context: Context): Fate | undefined {
  const service = findResolver(context);
  if (service) return service.selector && ofPods(context, service);
  return resolverAddresses(context).length > 0 ? { is: 'fails' } : undefined;
}
