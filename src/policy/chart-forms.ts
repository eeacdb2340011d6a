// A policy as the chart has it: in the ConfigMap that it renders, or in the values that it renders that from.
import { readFileSync } from 'node:fs';
import { type Document, isMap, parse, visit } from 'yaml';
import { isMapping } from '../meta/schema.js';

export const POLICY_CONFIG_MAP = 'dnsguard-policy';
export const POLICY_KEY = 'policy.yaml';

const PRESETS = ['default', 'audit', 'strict'];
/** Values that no policy has as a key. Any install sets one of them. */
const ONLY_IN_VALUES = ['policy', 'preset', 'image', 'webhook'];

type Mapping = Record<string, unknown>;

/** The text of the policy, if the documents are a ConfigMap that holds one, or a rendered chart. */
export function policyInConfigMap(documents: readonly Document[]): string | undefined {
  const configMap = documents.find(
    (one) =>
      one.get('kind') === 'ConfigMap' &&
      (documents.length === 1 || one.getIn(['metadata', 'name']) === POLICY_CONFIG_MAP),
  );
  const text = configMap?.getIn(['data', POLICY_KEY]);
  return typeof text === 'string' ? text : undefined;
}

export function isValuesFile({ contents }: Document): boolean {
  return isMap(contents) && !contents.has('version') && ONLY_IN_VALUES.some((key) => contents.has(key));
}

/** The policy that the chart renders from these values. A test holds the two together. */
export function policyOfValues(document: Document): Mapping {
  const { preset, policy, ruleset } = asHelmReads(document);
  const merged = merge(readPreset(preset ?? 'default'), policy ?? {}) as Mapping;
  if (ruleset) merged.ruleset = Number(ruleset) || ruleset;
  return merged;
}

/** Turns back, in place, each mode `off` that Helm has read as false. */
export function restoreOff(policy: Mapping): Mapping {
  for (const scope of [policy, ...[policy.overrides].flat()].filter(isMapping)) {
    if (scope.mode === false) scope.mode = 'off';
    const rules = isMapping(scope.rules) ? scope.rules : {};
    for (const id of Object.keys(rules)) if (rules[id] === false) rules[id] = 'off';
  }
  return policy;
}

/** Helm reads YAML 1.1, where a bare `off` or `no` is false. */
function asHelmReads(document: Document): Mapping {
  visit(document, {
    Scalar(place, node) {
      if (place === 'key' || node.type !== 'PLAIN' || typeof node.value !== 'string') return;
      if (/^(y|yes|on)$/i.test(node.value)) node.value = true;
      else if (/^(n|no|off)$/i.test(node.value)) node.value = false;
    },
  });
  return document.toJS() as Mapping;
}

function readPreset(name: unknown): Mapping {
  const preset = PRESETS.find((one) => one === name);
  if (!preset) throw new Error(`preset: must be one of ${PRESETS.join(', ')}`);
  if (preset === 'default') return { version: 1 };
  return parse(readFileSync(new URL(`../../policies/${preset}.yaml`, import.meta.url), 'utf8')) as Mapping;
}

/** Maps are merged, and anything else replaces what was there. */
function merge(base: unknown, over: unknown): unknown {
  if (!isMapping(over)) return over;
  const kept = isMapping(base) ? base : {};
  const given = Object.entries(over).filter(([, value]) => value !== null);
  return { ...kept, ...Object.fromEntries(given.map(([key, value]) => [key, merge(kept[key], value)])) };
}
