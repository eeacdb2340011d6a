// What a pod's environment, arguments and volumes refer to. A value of the wrong type is passed over: the API server
// reports it, and dnsguard must not quote it.
import { type HostName, hostNamesInValue } from '../dns/host-names.js';
import { type FieldPath, formatField, sharedPath, valueAt } from '../meta/field-path.js';

export interface HostReference extends HostName {
  /** A path from the pod's spec, such as `containers[0].env[2].value`. */
  readonly field: FieldPath;
  /** The variable or flag that holds it. Undefined for any other argument. */
  readonly setting: string | undefined;
}

interface Container {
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

/** Of an object's host names and ConfigMaps, only so many are kept and judged. */
export const MAX_REFERENCES = 100;

/** The characters of a pod's values and arguments that are read. */
const MAX_TEXT = 65_536;

const VARIABLE = /^[-\w.]{1,100}$/;
const FLAG = /^--?[a-zA-Z][-\w.]{0,100}(?==|$)/;

/** A value of the environment, or an argument. */
type Value = Omit<HostReference, keyof HostName> & { readonly text: string };

export function hostsNamedBy(spec: Spec): HostReference[] {
  return firstOfEach(referencesIn(spec)).map((host) => Object.assign(host, { field: sharedPath(host.field) }));
}

/** The first mention of each name in each role. */
export function firstOfEach<T extends HostName>(mentions: Iterable<T>): T[] {
  const first = new Map<string, T>();
  for (const mention of mentions) {
    const key = `${mention.name} ${mention.role ?? ''}`;
    if (!first.has(key) && first.set(key, mention).size === MAX_REFERENCES) break;
  }
  // A copy, since V8 would keep a whole value alive behind a slice of it.
  return first.size === 0 ? [] : structuredClone([...first.values()]);
}

function* referencesIn(spec: Spec): Iterable<HostReference> {
  let room = MAX_TEXT;
  for (const { text, field, setting } of valuesIn(spec)) {
    // Half a value could end in half a name, so one that doesn't fit is left out whole.
    if (text.length > room) continue;
    for (const host of hostNamesInValue(setting ?? '', text)) yield { ...host, field, setting };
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
}

function* inEnv(env: unknown, field: FieldPath): Iterable<Value> {
  for (const [index, variable] of itemsOf(env).entries()) {
    const [setting, text] = [valueAt(variable, ['name']), valueAt(variable, ['value'])];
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

export function configMapsUsedBy(spec: Spec): string[] {
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  const names = new Set<string>();
  const add = (reference: unknown): void => {
    const name = valueAt(reference, ['name']);
    if (typeof name === 'string' && name.length <= 253 && names.size < MAX_REFERENCES) names.add(name);
  };
  for (const volume of itemsOf(spec.volumes))
    for (const source of [volume, ...itemsOf(valueAt(volume, ['projected', 'sources']))])
      add(valueAt(source, ['configMap']));
  for (const { envFrom } of containers) for (const source of itemsOf(envFrom)) add(valueAt(source, ['configMapRef']));
  for (const { env } of containers) for (const one of itemsOf(env)) add(valueAt(one, ['valueFrom', 'configMapKeyRef']));
  return [...names];
}

function itemsOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}
