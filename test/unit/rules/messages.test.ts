import { expect, test } from 'vitest';
import { world } from '../../support/engine.js';
import { endpoints, networkPolicy, service, slice } from '../../support/objects.js';

// A developer repairs a manifest from the message alone, so the way out must fit the object.
test.each([
  [endpoints('tenant/x', ['10.244.2.77']), 'Remove it, or give the Service a selector.'],
  [service('tenant/x', { externalIPs: ['10.244.2.77'] }), 'in namespace tenant. Remove it.'],
  [endpoints('tenant/x', ['10.10.10.10=a']), 'Remove the hostname: the address may be listed without one.'],
  [service('tenant/x', { externalIPs: ['10.10.10.10'] }), 'Remove it, or ask for a grant in the policy.'],
  [slice('tenant/x', ['10.10.10.10'], { service: null }), 'Set the label to the name of a Service.'],
  [
    slice('tenant/x', ['10.10.10.10=a'], { service: null }),
    'Set the label to the name of a Service, and remove the hostname.',
  ],
  [slice('tenant/x', ['10.244.1.40'], { service: null }), 'The label is missing'],
  [slice('tenant/x', ['10.244.1.40'], { service: 'a..b' }), 'The label is no DNS label'],
  [networkPolicy('kube-system/x', {}), 'No UDP query can reach'],
  [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'org' } }, 'would answer for example.org'],
  [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'svc' } }, 'would answer for web.shop.svc'],
])('message %# says: $1', (object, text) => {
  expect(world().apply(object)[0].message).toContain(text);
});
