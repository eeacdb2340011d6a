import type { Change, Context } from '../model/context.js';
import type { KubeObject } from '../meta/object.js';
import { ShapeError } from '../meta/schema.js';
import { mutations as allMutations } from '../mutations/index.js';
import { labelsOf, type Mutation } from '../mutations/mutation.js';
import type { Failure, Skipped } from './finding.js';
import { applyEdit, type PatchOperation } from './patch.js';
import { changeOf, type Request } from './request.js';

export interface Mutated {
  /** The object with the patch applied. The request's own is left as it was. */
  object: KubeObject;
  readonly patch: PatchOperation[];
  /** The mutations that changed something. */
  readonly applied: string[];
  readonly warnings: string[];
  readonly skipped: Skipped[];
  readonly failures: Failure[];
}

/** Runs every mutation that matches the request, each on the result of the last. Throws a ShapeError. */
export function mutate(request: Request, context: Context, mutations: readonly Mutation[] = allMutations): Mutated {
  const result: Mutated = { object: request.object, patch: [], applied: [], warnings: [], skipped: [], failures: [] };
  let change = changeOf(request);
  for (const mutation of mutations) {
    if (!change || context.policy.mutations[mutation.id] === false || !matches(mutation, change, result.object))
      continue;
    try {
      const edits = mutation.edits({ ...change, object: result.object, oldObject: request.oldObject }, context);
      if (edits.length === 0) continue;
      const missing = mutation.needs.filter((kind) => !context.view.knows(kind));
      if (missing.length > 0) result.skipped.push({ id: mutation.id, missing });
      // Through JSON, so that parts which a file shares by a YAML alias are edited apart.
      const object = JSON.parse(JSON.stringify(result.object)) as Record<string, unknown>;
      const patch = edits.flatMap((edit) => ('warn' in edit ? [] : applyEdit(object, edit)));
      for (const edit of edits) if ('warn' in edit) result.warnings.push(`dnsguard: [${mutation.id}] ${edit.warn}`);
      if (patch.length === 0) continue;
      change = changeOf({ ...request, object });
      result.object = object;
      result.patch.push(...patch);
      result.applied.push(mutation.id);
    } catch (error) {
      if (error instanceof ShapeError) throw error;
      const failClosed = mutation.failClosed === true && request.operation === 'UPDATE';
      result.failures.push({ id: mutation.id, error, failClosed });
    }
  }
  return result;
}

function matches({ matches, optIn }: Mutation, { kind, operation }: Change, object: KubeObject): boolean {
  if (!matches[kind]?.some((matched) => matched === operation)) return false;
  if (!optIn) return true;
  const value = labelsOf(object)[optIn.label];
  return value !== undefined && value === (optIn.value ?? value);
}
