import { outcomes, world } from '../../support/engine.js';
import { loadBalancer } from '../../support/objects.js';
import { statusAt } from '../../support/public-names.js';

export { outcomes };
export { dnsEndpoint, loadBalancer } from '../../support/objects.js';
export * from '../../support/public-names.js';

export const NAME = 'www.example.com';
export const [IP1, IP2] = ['203.0.113.1', '203.0.113.2'];

export const latest = (objects, policy = {}) => world(objects, { ruleset: 'latest', ...policy });

/** The outcomes of writing the last object after the others. */
export const lastOf = (objects, policy = {}) => outcomes(latest(objects.slice(0, -1), policy).apply(objects.at(-1)));

/** A LoadBalancer Service with a hostname, and with a status if it is `at` something. */
export const balanced = (path, hostname, { at = undefined, annotations = {}, ...spec } = {}) => ({
  ...loadBalancer(path, { hostname, ...annotations }, spec),
  ...(at && { status: statusAt(at) }),
});
