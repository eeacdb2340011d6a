import type { PublicName, RecordSet } from '../../dns/external-dns.js';
import { whyMalformed } from '../../dns/names.js';
import { hostnamesIn } from '../../dns/targets.js';
import { formatRef } from '../../meta/object.js';
import { makesRecord, rivalsInNamespace, pointsElsewhere, whyClashing } from '../../model/public-names/conflicts.js';
import { whyNoRoomForOwner } from '../../model/public-names/ownership-record.js';
import type { Publication } from '../../model/public-names/publications.js';
import { publicNameInputs, type PublicNameContext, publishers } from '../../model/public-names/publishers.js';
import { gateways } from '../../resources/gateway/gateway.js';
import { isRoute } from '../../resources/gateway/routes.js';
import { quoted } from '../../text/quoted.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';
import { judgedPublications, onePerKey, rulesetFor } from './shared.js';

const ONE_TARGET =
  'Keep one hostname as the only target. To share the name, give each target its own set-identifier and a routing policy.';

export const recordInvalid = defineRule({
  id: 'record-invalid',
  ruleset: 1,
  docs: {
    summary: 'A public record is one that no zone can hold.',
    why:
      "external-dns sends a zone's changes in one batch, so one malformed name can hold up everybody's. A CNAME has one " +
      'target, which is not itself, and no other record beside it; of those that break this, the provider refuses some ' +
      'and external-dns drops others. These are errors within one object. A clash between two objects of a namespace ' +
      "is a warning, since they may be meant for different zones. So is a record that a load balancer's status " +
      "implies, and a name that leaves no room for the prefix of external-dns's ownership record. Underscores, a " +
      'leading wildcard, and a Route 53 alias beside other types are valid. Ruleset 1 covers malformed names and ' +
      'clashing targets that Services and DNSEndpoints state.',
    fix: `Correct the name. ${ONE_TARGET}`,
  },
  subjects: [...publishers, gateways],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [], optional: publicNameInputs },
  check(change, context) {
    const { record } = change;
    // A route's own targets are record-ignored's.
    const sets = record.recordSets.filter(({ published }) => published);
    const stated = [...sets.flatMap(malformedNames), ...(isRoute(record) ? [] : sets.flatMap(invalidTargets))];
    const publications = judgedPublications(change, context).filter(({ set }) => set.published);
    return onePerKey([
      ...stated,
      ...publications.flatMap((own) =>
        [
          cnameToItself(own) ?? impliedClash(own) ?? clashInNamespace(own, context) ?? [],
          noRoomForOwner(own, context) ?? [],
        ].flat(),
      ),
    ]);
  },
});

function malformed({ name, field }: Pick<PublicName, 'name' | 'field'>): Violation[] {
  const fault = whyMalformed(name);
  if (fault === undefined) return [];
  const message = `${quoted(name)} ${fault}; a provider may refuse the zone's whole batch of changes for it.`;
  return [{ key: `malformed ${name}`, field, severity: 'error', message, fix: 'Correct the name.' }];
}

function malformedNames({ names }: RecordSet): Violation[] {
  // The API server checks a host's characters, though not its labels' lengths. A stray one is an unfilled template's.
  const isJudged = ({ name, from }: PublicName): boolean =>
    from !== 'listener' && ((from !== 'host' && from !== 'tls') || /^[-a-z\d.*]+$/.test(name));
  return names.filter(isJudged).flatMap(malformed);
}

function invalidTargets(set: RecordSet): Violation[] {
  const { names, targets, targetField: field, identifier, prefix } = set;
  const fault = whyClashing([{ targets, set }]);
  // Targets without a name get theirs from a Gateway's routes, or from a template of external-dns.
  const affected = names.length > 0 ? names.map(({ name }) => name) : ['The name'];
  return [
    ...hostnamesIn(targets).flatMap((name) => malformed({ name, field })),
    ...(fault === undefined ? [] : affected).map((name): Violation => ({
      key: `clash ${prefix}${name} ${identifier}`,
      field,
      severity: 'error',
      message: `${name} ${fault ?? ''}.`,
      fix: ONE_TARGET,
    })),
  ];
}

function cnameToItself(own: Publication): Violation | undefined {
  const { name, publisher, set, targets, stated } = own;
  if (hostnamesIn(targets)[0] !== name || !makesRecord(own)) return undefined;
  const isWritten = stated || (publisher.kind === 'Service' && publisher.type === 'ExternalName');
  const cause = !isWritten
    ? ', as that is the name that its load balancer reports'
    : own.attachment
      ? ", as that is its Gateway's target"
      : '';
  return {
    key: `${isWritten ? 'loop' : 'implied loop'} ${name}`,
    field: stated && !own.attachment ? set.targetField : own.field,
    severity: isWritten ? 'error' : 'warning',
    message: `${name} would be a CNAME to itself${cause}. It could not resolve, and a provider may refuse the zone's whole batch of changes for it.`,
    fix: isWritten
      ? 'Point it at another name or at an address.'
      : "Give the load balancer's address in the target annotation.",
    ruleset: 2,
  };
}

function impliedClash(own: Publication): Violation | undefined {
  const fault = own.stated ? undefined : whyClashing([own]);
  if (fault === undefined) return undefined;
  return {
    key: `implied clash ${own.name}`,
    field: own.field,
    severity: 'warning',
    message: `By its load balancer's status, ${own.name} ${fault}.`,
    fix: 'Choose one of them in the target annotation.',
    ruleset: 2,
  };
}

function clashInNamespace(own: Publication, context: PublicNameContext): Violation | undefined {
  if (own.targets.size === 0 || whyClashing([own]) !== undefined || !makesRecord(own)) return undefined;
  const rival = rivalsInNamespace(own, context).find(
    (other) =>
      whyClashing([own, other]) !== undefined &&
      whyClashing([other]) === undefined &&
      pointsElsewhere(own, other, context),
  );
  if (!rival) return undefined;
  return {
    key: `clash with another ${own.name}`,
    field: own.stated && !own.attachment ? own.set.targetField : own.field,
    severity: 'warning',
    message: `With ${formatRef(rival.publisher)}, ${own.name} ${whyClashing([own, rival]) ?? ''}.`,
    fix: ONE_TARGET,
    conflictsWith: rival.publisher,
    ruleset: own.stated && rival.stated ? rulesetFor(own.publisher, rival.publisher) : 2,
  };
}

function noRoomForOwner(own: Publication, { policy }: PublicNameContext): Violation | undefined {
  const fault = makesRecord(own) ? whyNoRoomForOwner(own, policy.externalDns.txtPrefix) : undefined;
  if (fault === undefined) return undefined;
  return {
    key: `no room ${own.name}`,
    field: own.field,
    severity: 'warning',
    message: `${fault} external-dns would leave the record without an owner, and then never update or delete it.`,
    fix: 'Shorten the name.',
    ruleset: 2,
  };
}
