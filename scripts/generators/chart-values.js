// The chart's presets, and the schema that makes Helm refuse a misspelt value or policy key.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'yaml';
import { RULESETS } from '../../dist/policy/rulesets.js';
import { projectRoot } from '../tools/find.js';
import { policyJsonSchema } from './policy-schema.js';

const text = { type: 'string' };
const flag = { type: 'boolean' };
const anyMapping = { type: 'object' };
const strings = { type: 'object', additionalProperties: text };
const list = (items) => ({ type: 'array', items });
const mapping = (properties) => ({ type: 'object', properties, additionalProperties: false });
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export default function generate() {
  const folder = join(projectRoot, 'policies');
  const presets = Object.fromEntries(
    readdirSync(folder)
      .filter((file) => file.endsWith('.yaml'))
      .map((file) => [basename(file, '.yaml'), parse(readFileSync(join(folder, file), 'utf8'))]),
  );
  // The server fills in the defaults. Spelt out, they would hold keys that the replicas of an older release refuse.
  presets.default = { version: 1, mode: presets.default.mode };
  const values = mapping({
    image: mapping({
      repository: { ...text, minLength: 1 },
      tag: text,
      pullPolicy: { enum: ['Always', 'IfNotPresent', 'Never'] },
    }),
    imagePullSecrets: list(mapping({ name: text })),
    ruleset: { enum: ['', ...RULESETS, ...RULESETS.map(String), 'latest'] },
    preset: { enum: Object.keys(presets) },
    policy: mapping(policyJsonSchema().properties),
    webhook: mapping({
      failOpenNamespaces: list({ ...text, pattern: '^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$' }),
      timeoutSeconds: { type: 'integer', minimum: 1, maximum: 30 },
      failOpenTimeoutSeconds: { type: 'integer', minimum: 3, maximum: 90 },
      annotations: strings,
      url: { ...text, pattern: '^(https://[^\\s?#@]+)?$' },
      clientCA: { ...text, pattern: '^$|-----BEGIN CERTIFICATE-----' },
    }),
    certManager: mapping({ enabled: flag, issuerRef: mapping({ name: text, kind: text, group: text }) }),
    monitoring: mapping({ enabled: flag, labels: strings }),
    networkPolicy: mapping({ enabled: flag, webhookFrom: list(anyMapping), metricsFrom: list(anyMapping) }),
    replicas: { type: 'integer', minimum: 1 },
    resources: anyMapping,
    priorityClassName: text,
    nodeSelector: strings,
    tolerations: list(anyMapping),
    affinity: anyMapping,
    podLabels: strings,
    podAnnotations: strings,
    // Helm adds this to a subchart's values.
    global: anyMapping,
  });
  return {
    'manifests/chart/generated/presets.json': json(presets),
    'manifests/chart/values.schema.json': json({ $schema: 'http://json-schema.org/draft-07/schema#', ...values }),
  };
}
