// Objects of any kind that nothing else reads for names, such as a ServiceMonitor. Only files have them.
import { hostNamesInValue } from '../dns/host-names.js';
import type { FieldPath } from '../meta/field-path.js';
import { type KubeObject, LAST_APPLIED, type ObjectRecord, type ObjectRef, record, refOf } from '../meta/object.js';
import { anything, fields, isMapping, SchemaError } from '../meta/schema.js';
import { firstOfEach, type NameUse, type NameUseProvider, usesIndex } from './name-uses.js';
import { hasController, metadataWithOwners } from './owners.js';
import { defineResource, type Resource } from './resource.js';

/** Its own name has the kind in it too, since objects of two kinds may share a name. */
export interface OtherRecord extends ObjectRecord {
  readonly ref: ObjectRef;
  readonly uses: readonly NameUse[];
}

const nameUses: NameUseProvider<OtherRecord> = { askedBy: 'any pod', usesOf: ({ uses }) => uses };

export const otherObjects = defineResource({
  group: '',
  kind: 'any other kind',
  versions: ['v1'],
  plural: 'others',
  namespaced: true,
  ruleset: 3,
  checkOnly: true,
  schema: fields({ kind: anything, metadata: metadataWithOwners }),
  transform(object): OtherRecord {
    const common = record(String(object.kind), object.metadata, {});
    // What a controller made follows its owner, and an Event only tells of a name.
    const isDerived = hasController(object.metadata) || object.kind === 'Event';
    const { hosts } = firstOfEach(isDerived ? [] : usesIn({ ...object, status: undefined }, []));
    return { ...common, name: `${common.kind}/${common.name}`, ref: refOf(common), uses: hosts };
  },
  indexes: { uses: usesIndex(nameUses) },
  provides: { nameUses },
});

const MAX_DEPTH = 32;
/** These describe a name, or say which ones a server answers to. */
const IS_NO_USE = /^(description|managedFields|dnsNames|hosts?|hostnames|commonName|serverName|sni|subjectAltNames)$/;

function* usesIn(value: unknown, field: FieldPath, setting = ''): Iterable<NameUse> {
  if (typeof value === 'string') {
    for (const host of value.includes('.svc') ? hostNamesInValue(setting, value) : [])
      if (host.name.includes('.svc')) yield { ...host, field };
  } else if (field.length < MAX_DEPTH && Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* usesIn(item, [...field, index], setting);
  } else if (field.length < MAX_DEPTH && isMapping(value)) {
    for (const [key, item] of Object.entries(value as KubeObject))
      if (key !== LAST_APPLIED && !IS_NO_USE.test(key))
        yield* usesIn(item, [...field, /^\w+$/.test(key) ? key : { key }], key);
  }
}

/** `namespace` is for one that names none. Undefined if its metadata is broken, which is not dnsguard's to fault. */
export function readOther(object: KubeObject, namespace: string): OtherRecord | undefined {
  try {
    const other = otherObjects.read(object);
    return { ...other, namespace: other.namespace || namespace };
  } catch (error) {
    if (error instanceof SchemaError) return undefined;
    throw error;
  }
}

/** Whether dnsguard knows what the names in a kind mean. An Ingress's annotations may still name a Service to call. */
export function isReadForNames(resource: Resource | undefined): boolean {
  return resource !== undefined && resource.kind !== 'Ingress';
}
