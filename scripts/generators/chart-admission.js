// What the chart sends to the webhook and lets it watch, taken from what the rules and mutations declare.
import { resources, watchedResources } from '../../dist/engine/catalog.js';
import { buildPolicy } from '../../dist/policy/policy.js';
import { SIZE_LIMIT } from '../../dist/rules/size-limit.js';
import { CONTROL_PLANE_WRITERS } from '../../dist/engine/request.js';
import { mutations } from '../../dist/mutations/index.js';
import { rules } from '../../dist/rules/index.js';

const ADMISSION_OPERATIONS = ['CREATE', 'UPDATE', 'DELETE'];

export default function generate() {
  const addressRules = rules.filter((rule) => rule.failClosed);
  const always = mutations.filter((mutation) => !mutation.optIn);
  const optIns = optInGroups();
  assertDisjoint(optIns.map((group) => group.members));

  const watched = {};
  for (const { group, plural, scope } of watchedResources(buildPolicy()))
    if (!scope) (watched[group] ??= []).push(plural);

  const admission = {
    controlPlaneWriters: CONTROL_PLANE_WRITERS,
    watched,
    addressRules: addressRules.map(({ id }) => id),
    validating: {
      addresses: webhookRules(addressRules),
      all: webhookRules(rules.filter(({ id }) => id !== SIZE_LIMIT)),
    },
    mutating: {
      always: webhookRules(always),
      optIn: optIns.map(({ members, ...group }) => ({
        ...group,
        mutations: members.map(({ id }) => id),
        failClosed: members.some(({ failClosed }) => failClosed),
        rules: webhookRules(members, always),
      })),
    },
  };
  return { 'manifests/chart/generated/admission.json': `${JSON.stringify(admission, null, 2)}\n` };
}

/** What `members` match, less what already reaches the webhook for `covered`. */
function webhookRules(members, covered = []) {
  return resources.flatMap((resource) => {
    const { group, versions, plural, checkOnly, matchCondition } = resource;
    const anyMatches = (list, operation) =>
      list.some((one) => one.subjects.includes(resource) && one.operations.includes(operation));
    const operations = ADMISSION_OPERATIONS.filter((one) => anyMatches(members, one) && !anyMatches(covered, one));
    return operations.length > 0 && !checkOnly && matchCondition !== false
      ? { apiGroups: [group], apiVersions: versions, resources: [plural], operations }
      : [];
  });
}

// An objectSelector can't say "or", so each label gets webhooks of its own.
function optInGroups() {
  const groups = new Map();
  for (const mutation of mutations.filter(({ optIn }) => optIn)) {
    const { label, value } = mutation.optIn;
    const key = `${label}=${value}`;
    const name = label.split('/').at(-1);
    const isTaken = [...groups.values()].some((group) => group.name === name);
    if (!groups.has(key)) groups.set(key, { name: isTaken ? mutation.id : name, label, value, members: [] });
    groups.get(key).members.push(mutation);
  }
  return [...groups.values()];
}

function assertDisjoint(groups) {
  const writes = groups
    .flatMap((members) => webhookRules(members))
    .flatMap(({ resources, operations }) => operations.map((operation) => `${operation} of ${resources}`));
  const twice = writes.find((write, index) => writes.indexOf(write) !== index);
  if (twice) throw new Error(`${twice} would reach two mutating webhooks: give its mutations the same optIn`);
}
