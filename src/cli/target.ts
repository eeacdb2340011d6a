// What the commands that read manifests apply them to.
import type { Target } from '../check/batch-run.js';
import type { StoredObjects } from '../engine/stored-objects.js';
import type { Policy } from '../policy/policy.js';
import { loadSnapshot, noState } from '../state/snapshot.js';
import type { CommonOptions } from './options.js';
import { clientOf } from './state.js';

export interface TargetOptions extends CommonOptions {
  readonly cluster?: true;
  readonly namespace?: string;
}

export function checkSources(paths: readonly string[], options: TargetOptions): void {
  if (!options.cluster && !options.installedPolicy && (options.kubeconfig ?? options.context) !== undefined) {
    throw new Error('--kubeconfig and --context need --cluster or --installed-policy');
  }
  if ([...paths, ...(options.state ?? []), options.policy].filter((path) => path === '-').length > 1) {
    throw new Error('standard input can be read only once');
  }
}

export async function targetOf(options: TargetOptions, policy: Policy, stored: StoredObjects): Promise<Target> {
  if (options.cluster) {
    // Imported late: most runs need no cluster, and must not pay for its client.
    const { liveTarget } = await import('../check/live-target.js');
    return liveTarget(await clientOf(options), policy, stored, options.namespace);
  }
  const namespace = options.namespace ?? 'default';
  const load = { namespace, onObject: stored.remember.bind(stored) };
  return { store: options.state ? await loadSnapshot(options.state, policy, load) : noState(), namespace };
}
