// The webhook, the continuous audit and a whole audit ask the same rules in three ways, and must agree.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { auditItem, everyItem, keyOfItem, WorkQueue } from '../../src/controller/work-queue.js';
import { compareStates, statesAround } from '../../src/engine/before-and-after.js';
import { Catalog, inputsOf, resourcesOf } from '../../src/engine/catalog.js';
import { changeOf } from '../../src/engine/request.js';
import { keyOf } from '../../src/meta/object.js';
import { rules } from '../../src/rules/index.js';
import { isAuditedOnState } from '../../src/rules/rule.js';
import { someChange, someCluster } from '../support/changes.js';
import { caseCluster, world } from '../support/engine.js';
import { networkPolicy, pod } from '../support/objects.js';

const onState = rules.filter(isAuditedOnState);
const IDS = onState.map(({ id }) => id).sort();
const catalog = new Catalog(onState);

/** Makes the change, and first shows it to `look`. */
function make(cluster, change, look?) {
  const objects = cluster.objects();
  const isDeletion = typeof change === 'number';
  const chosen = isDeletion ? objects.at(-1 - (change % objects.length)) : cluster.stamped(change);
  // The API server removes a Namespace only once it is empty.
  const isInside = ({ metadata }) =>
    isDeletion && chosen.kind === 'Namespace' && metadata.namespace === chosen.metadata.name;
  const object = objects.findLast(isInside) ?? chosen;
  const oldObject = isDeletion ? undefined : cluster.storedAs(object);
  const request = { operation: isDeletion ? 'DELETE' : oldObject ? 'UPDATE' : 'CREATE', object, oldObject };
  look?.(resourcesOf(object, cluster.context.policy).map((resource) => changeOf(request, resource)));
  if (isDeletion) cluster.remove(object);
  else cluster.put(object);
  return `${request.operation} ${object.kind}`;
}

/** A line for each object that suffers. A pod that is only presumed is no part of the cluster. */
const linesOf = (rule, namespace, { key, severity, degree = 0, affects = [''] }) =>
  affects
    .filter((party) => !party.startsWith('['))
    .map((party) => `${rule.id} ${namespace} ${key} ${severity} ${degree} ${party}`);

function wholeAudit(cluster) {
  const context = { ...cluster.context };
  return onState.flatMap((rule) =>
    [...rule.namespaces(context)].flatMap((namespace) =>
      rule.check(namespace, context).flatMap((one) => (one.isHidden ? [] : linesOf(rule, namespace, one))),
    ),
  );
}

test('a change is reported with exactly what a whole audit has after it, and lacked before', () => {
  const [rulesSeen, causes] = [new Set(), new Set()];
  fc.assert(
    fc.property(someCluster, fc.array(someChange, { minLength: 4, maxLength: 4 }), (objects, changes) => {
      const cluster = world(objects);
      for (const change of changes) {
        const before = new Set(wholeAudit(cluster));
        const reported = [];
        const what = make(cluster, change, (parts) => {
          const states = statesAround(parts, { ...cluster.context });
          for (const rule of onState) {
            for (const part of parts.filter(({ resource }) => inputsOf(rule).includes(resource))) {
              for (const { namespace, violation, comparison } of compareStates(rule, part, states))
                if (comparison !== 'unchanged') reported.push(linesOf(rule, namespace, violation));
            }
          }
        });
        const after = new Set(wholeAudit(cluster));
        const added = [...after].filter((line) => !before.has(line));
        expect(
          added.filter((line) => !reported.flat().includes(line)),
          `missed on ${what}`,
        ).toEqual([]);
        // One violation may affect several pods, of which only some are new to it.
        const isTrue = (lines) => lines.every((line) => after.has(line)) && lines.some((line) => added.includes(line));
        expect(
          reported.filter((lines) => lines.length > 0 && !isTrue(lines)),
          `made up on ${what}`,
        ).toEqual([]);
        for (const line of added) rulesSeen.add(line.split(' ')[0]);
        if (added.length > 0) causes.add(what);
      }
    }),
    { numRuns: 500, seed: 53 },
  );
  expect([...rulesSeen].sort()).toEqual(IDS);
  expect(causes).toContain('UPDATE Namespace');
  for (const kind of ['NetworkPolicy', 'Pod', 'Service', 'Deployment', 'ConfigMap']) {
    expect([...causes]).toEqual(expect.arrayContaining([`UPDATE ${kind}`, `DELETE ${kind}`]));
  }
});

test('the continuous audit converges on a whole audit', () => {
  const seen = new Set();
  const lineOf = (finding) => `${finding.rule} ${keyOf(finding)} ${finding.key} ${finding.severity}`;
  const bursts = fc.array(fc.array(someChange, { minLength: 1, maxLength: 3 }), { minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(someCluster, bursts, (objects, changes) => {
      const cluster = world(objects);
      const queue = new WorkQueue(cluster.cache, catalog);
      const held = new Map();
      const examine = (item) => held.set(keyOfItem(item), auditItem(item, { ...cluster.context }, catalog).findings);
      for (const items of everyItem([], catalog, { ...cluster.context }).values()) [...items].forEach(examine);
      for (const burst of changes) {
        for (const change of burst) make(cluster, change);
        queue.takeNamespaces({ ...cluster.context }).forEach(examine);
        const expected = cluster.audit().filter(({ rule }) => IDS.includes(rule));
        expect(new Set([...held.values()].flat().map(lineOf))).toEqual(new Set(expected.map(lineOf)));
        for (const { rule } of expected) seen.add(rule);
      }
    }),
    { numRuns: 250, seed: 53 },
  );
  expect([...seen].sort()).toEqual(IDS);
});

test("a pod's status brings up no namespace's clients again, and its labels only its own namespace's", () => {
  const extra = (address, app) => pod('tenant/extra', address, { labels: { app } });
  const cluster = world([...caseCluster(), extra('10.244.9.1', 'a'), networkPolicy('shop/x', { egress: [{}] })]);
  const queue = new WorkQueue(cluster.cache, catalog);
  const namespacesAfter = (...objects) =>
    queue
      .takeNamespaces({ ...cluster.put(...objects).context })
      .flatMap(({ rule, namespace }) => (rule.id === 'dns-egress-blocked' && namespace !== '' ? namespace : []));
  expect(namespacesAfter(extra('10.244.9.2', 'a'))).toEqual([]);
  expect(namespacesAfter(extra('10.244.9.2', 'b'), pod('kube-system/other', '10.244.9.3'))).toEqual([
    'tenant',
    'kube-system',
  ]);
});
