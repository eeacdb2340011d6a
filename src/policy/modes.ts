import { matchesAny } from './matching.js';
import type { Mode, Settings } from './settings.js';

/** The first override that speaks of the rule in this namespace wins. A rule that is off comes back only by name. */
export function modeOf(policy: Settings, rule: string, namespace: string): Mode {
  const general = policy.rules[rule];
  for (const override of policy.overrides) {
    if (!matchesAny(override.namespaces, namespace)) continue;
    const mode = override.rules?.[rule] ?? (general === 'off' ? undefined : override.mode);
    if (mode) return mode;
  }
  return general ?? policy.mode;
}

export function isEnforcing(mode: Mode): boolean {
  return mode === 'enforce' || mode === 'strict';
}
