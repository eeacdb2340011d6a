// What the chart sends to the webhook and lets it watch, taken from what the rules and mutations declare.
// Each entry names the rules that need it, so that the templates can leave out what a policy switches off.
import { groupBy } from '../../dist/collections/group-by.js';
import { listedFor, resources } from '../../dist/engine/catalog.js';
import { CONTROL_PLANE_WRITERS } from '../../dist/engine/request.js';
import { mutations } from '../../dist/mutations/index.js';
import { buildPolicy } from '../../dist/policy/policy.js';
import { qualifiedPlural } from '../../dist/resources/resource.js';
import { rules } from '../../dist/rules/index.js';
import { rightsToRead } from './shared/rights.js';

const ADMISSION_OPERATIONS = ['CREATE', 'UPDATE', 'DELETE'];
// Those that `dnsguard.cel.changesAddresses` speaks of. No other kind may fail closed.
const LIST_ADDRESSES = ['services', 'endpoints', 'endpointslices.discovery.k8s.io'];

// They delete or scale in bulk, and read no warning.
const UNWARNED = [
  'generic-garbage-collector',
  'namespace-controller',
  'cronjob-controller',
  'ttl-after-finished-controller',
  'horizontal-pod-autoscaler',
].map((name) => `system:serviceaccount:kube-system:${name}`);

const idsOf = (list) => list.map(({ id }) => id);
const isSent = ({ checkOnly, matchCondition }) => !checkOnly && matchCondition !== false;
const matching = (list, resource, operation) =>
  list.filter(({ subjects, operations }) => subjects.includes(resource) && operations.includes(operation));
const webhookRuleOf = ({ group, versions, plural }) => ({
  apiGroups: [group],
  apiVersions: versions,
  resources: [plural],
});

export default function generate() {
  const admission = {
    controlPlaneWriters: CONTROL_PLANE_WRITERS,
    defaultDnsConfigMaps: buildPolicy().clusterDns.configMaps,
    rules: idsOf(rules),
    addressRules: idsOf(rules.filter(({ failClosed }) => failClosed)),
    mutations: idsOf(mutations),
    watches: resources.flatMap(watchRights).filter(({ neededBy }) => neededBy.length > 0),
    validating: [...groupBy(resources.filter(isSent), qualifiedPlural)].flatMap(judgedKind),
    mutating: mutatingWebhooks(),
  };
  return { 'manifests/chart/generated/admission.json': `${JSON.stringify(admission, null, 2)}\n` };
}

function watchRights(resource) {
  const { group, scope = 'cluster' } = resource;
  const neededBy = idsOf([...rules, ...mutations].filter((one) => listedFor(one).includes(resource)));
  return rightsToRead(resource, ['list', 'watch']).map((right) => ({ group, ...right, scope, neededBy }));
}

/** The resources of one kind share a webhook, so that a write which belongs to several still makes one call. */
function judgedKind([name, ofKind]) {
  const subjects = ofKind.flatMap(subjectsOf).filter(({ judgedBy }) => Object.keys(judgedBy).length > 0);
  if (subjects.length === 0) return [];
  const judged = ofKind.filter((resource) => rules.some((rule) => rule.subjects.includes(resource)));
  const rule = { ...webhookRuleOf(judged[0]), apiVersions: [...new Set(judged.flatMap(({ versions }) => versions))] };
  return {
    name,
    rule,
    listsAddresses: LIST_ADDRESSES.includes(name),
    mutated: mutations.some(({ subjects }) => subjects.some((one) => judged.includes(one))),
    conditional: subjects.some(({ scope, matchCondition, notBy }) => scope !== 'cluster' || matchCondition || notBy),
    subjects,
  };
}

/** Which of a resource's writes are sent: each entry has, by operation, the ids of the rules that judge it. */
function subjectsOf(resource) {
  const { scope = 'cluster', matchCondition, scale } = resource;
  const judgedBy = (operations, isWanted = () => true) =>
    Object.fromEntries(
      operations
        .map((operation) => [
          operation.replace('SCALE', 'UPDATE'),
          idsOf(matching(rules.filter(isWanted), resource, operation)),
        ])
        .filter(([, ids]) => ids.length > 0),
    );
  const onlyWarns = ({ onlyWarnsOnWrites }) => onlyWarnsOnWrites;
  return [
    {
      scope,
      matchCondition,
      judgedBy: { ...judgedBy(['CREATE', 'UPDATE']), ...judgedBy(['DELETE'], (rule) => !onlyWarns(rule)) },
    },
    { scope, notBy: UNWARNED, judgedBy: judgedBy(['DELETE'], onlyWarns) },
    ...(scale
      ? [{ scope, ...scale, subresource: `${resource.plural}/scale`, notBy: UNWARNED, judgedBy: judgedBy(['SCALE']) }]
      : []),
  ];
}

function mutatingWebhooks() {
  const always = mutations.filter(({ optIn }) => !optIn);
  const optIns = optInGroups();
  assertDisjoint(optIns.map(({ members }) => members));
  return {
    always: mutatingRules(always),
    optIn: optIns.map(({ members, ...group }) => ({
      ...group,
      mutations: idsOf(members),
      failClosed: members.some(({ failClosed }) => failClosed),
      rules: mutatingRules(members, always),
    })),
  };
}

/** What `members` match, less what already reaches the webhook for `covered`. */
function mutatingRules(members, covered = []) {
  return resources.filter(isSent).flatMap((resource) => {
    const anyMatches = (list, operation) => matching(list, resource, operation).length > 0;
    const operations = ADMISSION_OPERATIONS.filter((one) => anyMatches(members, one) && !anyMatches(covered, one));
    return operations.length > 0 ? { ...webhookRuleOf(resource), operations } : [];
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
    .flatMap((members) => mutatingRules(members))
    .flatMap((rule) => rule.operations.map((operation) => `${operation} of ${rule.resources}`));
  const twice = writes.find((write, index) => writes.indexOf(write) !== index);
  if (twice) throw new Error(`${twice} would reach two mutating webhooks: give its mutations the same optIn`);
}
