import type { RecordSet } from '../../dns/external-dns.js';
import { whyMalformed } from '../../dns/names.js';
import { formatRef, isSameObject, refOf } from '../../meta/object.js';
import type { Context } from '../../model/context.js';
import {
  type Publication,
  publicationsBy,
  publicationsOf,
  type Publisher,
  targetsOfType,
} from '../../model/public-names/public-records.js';
import { services } from '../../resources/core/service.js';
import { dnsEndpoints } from '../../resources/external-dns/dns-endpoint.js';
import { listed } from '../../text/phrases.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

type Inputs = typeof services | typeof dnsEndpoints;

const ONE_TARGET =
  'Keep one hostname as the only target. To share the name, give each target its own set-identifier and a routing policy.';

export const recordInvalid = defineRule({
  id: 'record-invalid',
  ruleset: 1,
  docs: {
    summary: 'A public record is one that no zone can hold.',
    why:
      "external-dns sends a zone's changes in one batch, so one malformed name can hold up everybody's. A CNAME has one " +
      'target and no other record beside it; of those that break this, the provider refuses some and external-dns ' +
      'drops others. These are errors within one object. A clash between two objects of a namespace is a warning, ' +
      'since they may be meant for different zones. Underscores and a leading wildcard are valid.',
    fix: `Correct the name. ${ONE_TARGET}`,
  },
  subjects: [services, dnsEndpoints],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [], optional: [services, dnsEndpoints] },
  check: ({ record }, context) => [...record.recordSets.flatMap(malformed), ...clashes(record, context)],
});

function malformed(set: RecordSet): Violation[] {
  const targets = targetsOfType(set, 'CNAME').map((name) => ({ name, field: set.targetField }));
  return [...set.names, ...targets].flatMap(({ name, field }): Violation | [] => {
    const fault = whyMalformed(name);
    if (fault === undefined) return [];
    const message = `"${name.slice(0, 300)}" ${fault}; a provider may refuse the zone's whole batch of changes for it.`;
    return { key: name, severity: 'error', field, message, fix: 'Correct the name.' };
  });
}

function clashes(publisher: Publisher, { cache }: Context<Inputs>): Violation[] {
  // Targets without a name get theirs from a template of external-dns.
  const unnamed = publisher.recordSets
    .filter(({ names }) => names.length === 0)
    .map((set) => ({ name: 'The name', sets: [set] }));
  const named = [...publicationsBy(publisher)].flatMap(([name, all]) => groupsOf(all).map((sets) => ({ name, sets })));
  return [...unnamed, ...named].flatMap(({ name, sets }): Violation | [] => {
    const [{ targetField: field, identifier }] = sets as [RecordSet];
    const fault = whyClashing(sets);
    if (fault)
      return { key: `${name} ${identifier}`, severity: 'error', field, message: `${name} ${fault}.`, fix: ONE_TARGET };
    const rival = publicationsOf(name, cache).find(
      (other) =>
        other.publisher.namespace === publisher.namespace &&
        !isSameObject(other.publisher, publisher) &&
        other.set.identifier === identifier &&
        !whyClashing([other.set]) &&
        whyClashing([...sets, other.set]),
    );
    if (!rival) return [];
    const message = `With ${formatRef(rival.publisher)}, ${name} ${whyClashing([...sets, rival.set]) ?? ''}.`;
    return {
      key: `${name} ${identifier}`,
      severity: 'warning',
      field,
      message,
      fix: ONE_TARGET,
      other: refOf(rival.publisher),
    };
  });
}

/** The sets that end up as one record. */
function groupsOf(publications: readonly Publication[]): RecordSet[][] {
  const groups = new Map<string, RecordSet[]>();
  for (const { set } of publications) {
    const key = set.prefix + set.identifier;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(set);
  }
  return [...groups.values()];
}

function whyClashing(sets: readonly RecordSet[]): string | undefined {
  const hostnames = [...new Set(sets.flatMap((set) => targetsOfType(set, 'CNAME')))];
  if (hostnames.length > 1) return `would be a CNAME with several targets (${listed(hostnames)}), and a CNAME has one`;
  const isAlias = sets.some(({ alias }) => alias);
  const beside = sets
    .flatMap(({ targets }) => targets)
    .find(({ type }) => type === 'A' || type === 'AAAA' || (type !== 'CNAME' && !isAlias));
  if (hostnames.length === 0 || !beside) return undefined;
  return `would have a CNAME beside a record of type ${beside.type}, and a CNAME must stand alone`;
}
