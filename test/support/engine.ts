import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import jsonPatch from 'fast-json-patch';
import { Store } from '../../src/cache/store.js';
import { audit } from '../../src/engine/audit.js';
import { resourcesOf } from '../../src/engine/catalog.js';
import { mutate } from '../../src/engine/mutate.js';
import { changesOf } from '../../src/engine/request.js';
import { validate } from '../../src/engine/validate.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { parseObjects } from '../e2e/support/objects.js';

const CASES = new URL('../fixtures/cases/', import.meta.url);

export const NOW = Date.parse('2030-06-15T12:00:00Z');

export { parseObjects };

/** A fresh copy of the objects of the cases' cluster. */
export const caseCluster = () => structuredClone(clusterObjects);
const clusterObjects = parseObjects(readFileSync(new URL('cluster.yaml', CASES), 'utf8'));

export const cases = ['deny', 'warn', 'allow'].flatMap((verdict) =>
  readdirSync(new URL(verdict, CASES)).map((file) => {
    const text = readFileSync(new URL(`${verdict}/${file}`, CASES), 'utf8');
    return {
      name: `${verdict}/${file}`,
      file: fileURLToPath(new URL(`${verdict}/${file}`, CASES)),
      verdict,
      rule: /^# rule: (.+)$/m.exec(text)?.[1],
      objects: parseObjects(text),
    };
  }),
);

/** A cluster in memory, driven through the engine as the API server would drive it. A bug in a rule throws. */
export function world(objects = caseCluster(), policyFile = {}) {
  const cache = new Store();
  const context = { cache, policy: buildPolicy(policyFile), now: NOW };
  const stored = new Map();
  let created = 0;
  const keyOf = ({ apiVersion, kind, metadata }) =>
    `${apiVersion.split('/')[0]}/${kind}/${metadata.namespace ?? ''}/${metadata.name}`;
  const sound = (result) => {
    if (result.failures.length > 0) throw result.failures[0].error;
    return result;
  };
  const judge = (request) => {
    return sound(validate(changesOf(request, context.policy), { ...context })).findings;
  };
  const requestFor = (object, username) => {
    const oldObject = stored.get(keyOf(object));
    return {
      operation: oldObject ? 'UPDATE' : 'CREATE',
      object: oldObject?.status ? { ...object, status: oldObject.status } : object,
      oldObject,
      user: username === undefined ? undefined : { username, groups: [] },
    };
  };

  const self = {
    cache,
    context,
    objects: () => [...stored.values()],
    storedAs: (object) => stored.get(keyOf(object)),
    /** A new object is one second younger than the last. */
    stamped(object) {
      const creationTimestamp =
        self.storedAs(object)?.metadata.creationTimestamp ?? new Date(NOW + created * 1000).toISOString();
      return { ...object, metadata: { creationTimestamp, ...object.metadata } };
    },
    /** Stores objects unjudged. */
    put(...added) {
      for (const object of added) {
        const stamped = self.stamped(object);
        created += Number(!self.storedAs(object));
        stored.set(keyOf(object), stamped);
        for (const resource of resourcesOf(stamped, context.policy)) {
          // As the server keeps it, so that every test of a rule also shows that it can read that form.
          const record = cache.read(resource, stamped);
          cache.put(resource, resource.compact?.(record) ?? record);
        }
      }
      return self;
    },
    /** The result of the mutations, with the patch that the webhook would send. Stores nothing. */
    mutate(object, username = 'user') {
      const request = requestFor(object, username);
      const result = sound(mutate(request, { ...context }));
      return { ...result, patch: jsonPatch.compare(request.object, result.object) };
    },
    /** Mutates and validates a write, stores it unless it is denied, and returns the findings. */
    apply(object, username = 'user') {
      const request = requestFor(object, username);
      const mutated = sound(mutate(request, { ...context })).object;
      const findings = judge({ ...request, object: mutated });
      if (verdictOf(findings) !== 'deny') self.put(mutated);
      return findings;
    },
    delete(object, username = 'user') {
      const findings = judge({ ...requestFor(object, username), operation: 'DELETE', oldObject: undefined });
      if (verdictOf(findings) !== 'deny') self.remove(object);
      return findings;
    },
    /** Deletes an object unjudged. */
    remove(object) {
      stored.delete(keyOf(object));
      for (const resource of resourcesOf(object, context.policy))
        cache.remove(resource, object.metadata.namespace ?? '', object.metadata.name);
    },
    /** `answers` maps public names to the addresses that they resolve to. */
    audit: (answers?) => sound(audit({ ...context, answers: answers && new Map(Object.entries(answers)) })).findings,
  };
  return self.put(...objects);
}

export function verdictOf(findings) {
  return ['deny', 'warn', 'audit'].find((action) => findings.some((finding) => finding.action === action)) ?? 'allow';
}

/** Findings as `action rule`, for short expectations. */
export const outcomes = (findings) => findings.map(({ action, rule }) => `${action} ${rule}`);
