// What a pod's environment, arguments and volumes refer to. A value of the wrong type is passed over: the API server
// reports it, and dnsguard must not quote it.
import { hostNamesInValue } from '../dns/host-names.js';
import { type FieldPath, formatField, sharedPath, valueAt } from '../meta/field-path.js';
import { isMapping } from '../meta/schema.js';
import { firstOfEach, type Hosts, MAX_REFERENCES, type NameUse } from './name-uses.js';

export interface Container {
  readonly image?: unknown;
  readonly volumeMounts?: unknown;
  readonly command?: unknown;
  readonly args?: unknown;
  readonly env?: unknown;
  readonly envFrom?: unknown;
}

interface Spec {
  readonly containers?: readonly Container[] | null;
  readonly initContainers?: readonly Container[] | null;
  readonly volumes?: unknown;
}

/** The characters of a pod's values and arguments that are read. */
const MAX_TEXT = 65_536;

const HANDLERS = [
  ['startupProbe'],
  ['livenessProbe'],
  ['readinessProbe'],
  ['lifecycle', 'postStart'],
  ['lifecycle', 'preStop'],
];

const VARIABLE = /^[-\w.]{1,100}$/;
const FLAG = /^--?[a-zA-Z][-\w.]{0,100}(?==|$)/;

/** A value of the environment, or an argument. */
type Value = Pick<NameUse, 'field' | 'setting' | 'by' | 'ruleset'> & { readonly text: string };

/** Their paths start at the pod's spec, as in `containers[0].env[2].value`. */
export function hostsNamedBy(spec: Spec): Hosts<NameUse> {
  const found = firstOfEach(referencesIn(spec));
  for (const host of [...found.hosts, ...found.otherHosts]) Object.assign(host, { field: sharedPath(host.field) });
  return found;
}

function* referencesIn(spec: Spec): Iterable<NameUse> {
  let room = MAX_TEXT;
  for (const { text, field, setting, by, ruleset } of valuesIn(spec)) {
    // Half a value could end in half a name, so one that doesn't fit is left out whole.
    if (text.length > room) continue;
    for (const host of hostNamesInValue(setting ?? '', text))
      yield { ...host, field, setting, by, ruleset: ruleset ?? host.ruleset };
    room -= text.length + formatField(field).length;
    if (room <= 0) return;
  }
}

function* valuesIn(spec: Spec): Iterable<Value> {
  for (const list of ['initContainers', 'containers'] as const) {
    for (const [index, container] of (spec[list] ?? []).entries()) {
      yield* inEnv(container.env, [list, index, 'env']);
      yield* inArguments(container.command, [list, index, 'command']);
      yield* inArguments(container.args, [list, index, 'args']);
    }
  }
  for (const list of ['initContainers', 'containers'] as const) {
    for (const [index, container] of (spec[list] ?? []).entries()) {
      for (const path of HANDLERS) {
        const handler = valueAt(container, path);
        if (handler) yield* inHandler(handler, [list, index, ...path]);
      }
    }
  }
}

function* inEnv(env: unknown, field: FieldPath): Iterable<Value> {
  for (const [index, variable] of itemsOf(env).entries()) {
    const { name: setting, value: text } = isMapping(variable) ? variable : {};
    if (typeof setting === 'string' && typeof text === 'string' && VARIABLE.test(setting))
      yield { text, setting, field: [...field, index, 'value'] };
  }
}

function* inArguments(args: unknown, field: FieldPath): Iterable<Value> {
  let waitingFlag: string | undefined;
  for (const [index, argument] of itemsOf(args).entries()) {
    if (typeof argument !== 'string') continue;
    const [flag] = FLAG.exec(argument) ?? [];
    const text = flag === undefined ? argument : argument.slice(flag.length + 1);
    yield { text, setting: flag ?? waitingFlag, field: [...field, index] };
    // A short flag says nothing of its value, which after `sh -c` is a whole script.
    waitingFlag = flag === argument && flag.startsWith('--') ? flag : undefined;
  }
}

/** What a probe or a lifecycle hook runs in the container, and the host that the kubelet calls for it. */
function* inHandler(handler: unknown, field: FieldPath): Iterable<Value> {
  for (const value of inArguments(valueAt(handler, ['exec', 'command']), [...field, 'exec', 'command']))
    yield { ...value, ruleset: 3 };
  for (const action of ['httpGet', 'tcpSocket']) {
    const text = valueAt(handler, [action, 'host']);
    if (typeof text === 'string') yield { text, setting: 'host', field: [...field, action, 'host'], by: 'node' };
  }
}

/** Each as `NAME` or, where the pod takes only one key, as `NAME/KEY`. */
export function takenInBy(spec: Spec, type: 'configMap' | 'secret'): readonly string[] {
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  const names = new Set<string>();
  const add = (reference: unknown): void => {
    const [name, key] = [
      valueAt(reference, ['name']) ?? valueAt(reference, ['secretName']),
      valueAt(reference, ['key']),
    ];
    if (typeof name !== 'string' || name.length > 253 || names.size === MAX_REFERENCES) return;
    names.add(typeof key === 'string' && key.length <= 253 ? `${name}/${key}` : name);
  };
  for (const volume of itemsOf(spec.volumes))
    for (const source of [volume, ...itemsOf(valueAt(volume, ['projected', 'sources']))]) add(valueAt(source, [type]));
  for (const { envFrom } of containers) for (const source of itemsOf(envFrom)) add(valueAt(source, [`${type}Ref`]));
  for (const { env } of containers) for (const one of itemsOf(env)) add(valueAt(one, ['valueFrom', `${type}KeyRef`]));
  return [...names];
}

export function itemsOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}
