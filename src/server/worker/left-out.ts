// What a worker leaves alone, because it killed the ones before.

/** Work on one namespace's objects of one kind: taking them into the cache, or judging them. */
export interface Task {
  readonly verb: 'read' | 'judge';
  readonly kind: string;
  readonly namespace: string;
}

/** With this many namespaces to blame for one kind, the cause is an object that all their verdicts rest on. */
const MAX_NAMESPACES = 3;

export function isSameTask(a: Task, b: Task | undefined): boolean {
  return a.namespace === b?.namespace && a.kind === b.kind && a.verb === b.verb;
}

/** `isClusterDns` says that the namespace holds cluster DNS, which is judged unless it is to blame itself. */
export function isLeftOut(leftOut: readonly Task[], task: Task, isClusterDns: boolean): boolean {
  if (leftOut.some((one) => isSameTask(one, task))) return true;
  if (task.verb === 'read') return false;
  // A verdict on part of a namespace's objects could be a false denial.
  if (leftOut.some(({ verb, namespace }) => verb === 'read' && namespace === task.namespace)) return true;
  const blamed = leftOut.filter(({ verb, kind }) => verb === 'judge' && kind === task.kind);
  return blamed.length >= MAX_NAMESPACES && !isClusterDns;
}

/** Every namespace's verdicts can rest on cluster-scoped objects, and on cluster DNS's. */
export function isIncomplete(
  leftOut: readonly Task[],
  kind: string,
  isClusterDns: (namespace: string) => boolean,
): boolean {
  return leftOut.some(
    (one) => one.verb === 'read' && one.kind === kind && (one.namespace === '' || isClusterDns(one.namespace)),
  );
}
