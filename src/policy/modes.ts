import { matchesAny } from './matching.js';
import { pinnedRuleset, type Ruleset } from './rulesets.js';
import type { Mode, Settings } from './schema.js';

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

/** The modes that the rule is in, in one namespace or another. */
export function modesOf(policy: Settings, rule: string): Mode[] {
  const general = policy.rules[rule];
  const overridden = policy.overrides.flatMap(
    (one) => one.rules?.[rule] ?? (general === 'off' ? [] : (one.mode ?? [])),
  );
  return [general ?? policy.mode, ...overridden];
}

/** Whether the rule looks at any namespace at all. */
export function isOnAnywhere(policy: Settings, rule: string): boolean {
  return modesOf(policy, rule).some((mode) => mode !== 'off');
}

/**
 * The newest ruleset that a rule may deny by. Naming a new rule opts into it, in the namespaces that the entry covers
 * (or, with none given, in any). Naming an old one doesn't opt into its new errors: an upgrade would then start denying.
 */
export function rulesetFor(policy: Settings, rule: { id: string; ruleset: Ruleset }, namespace?: string): Ruleset {
  const pinned = pinnedRuleset(policy);
  if (rule.ruleset <= pinned) return pinned;
  const isNamed =
    policy.rules[rule.id] !== undefined ||
    policy.overrides.some(
      (one) => one.rules?.[rule.id] !== undefined && (namespace === undefined || matchesAny(one.namespaces, namespace)),
    );
  return isNamed ? rule.ruleset : pinned;
}
