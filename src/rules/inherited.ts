import type { Problem } from './rule.js';

export const INHERITED = ' It was there before this update.';

/** Only new harm is denied: a problem that the replaced object had too becomes a warning in every mode. */
export function excusingInherited<R>(
  { record, previous }: { readonly record: R; readonly previous: R | undefined },
  problemsOf: (record: R) => readonly Problem[],
): readonly Problem[] {
  const problems = problemsOf(record);
  if (problems.length === 0 || previous === undefined) return problems;
  const known = new Set(problemsOf(previous).map(({ harm }) => harm));
  return problems.map((problem) =>
    known.has(problem.harm) ? { ...problem, harm: problem.harm + INHERITED, advisory: true } : problem,
  );
}
