// Orders of events that a real cluster gives only now and then, since each kind has a watch of its own.
import { expect, test } from 'vitest';
import { Store } from '../../src/cache/store.js';
import { AddressHistory } from '../../src/controller/quarantine/history.js';
import { endpoints } from '../../src/resources/core/endpoints.js';
import { pods } from '../../src/resources/core/pod.js';
import { endpointSlices } from '../../src/resources/discovery/endpoint-slice.js';
import * as objects from '../support/objects.js';

const IP = '10.0.0.1';
const MIRRORED = { 'endpointslice.kubernetes.io/managed-by': 'endpointslicemirroring-controller.k8s.io' };

/** Each event ends with its resourceVersion. Gives whether it is a reuse after the last: in the slice, if there is one. */
function play(...events) {
  const store = new Store();
  const history = new AddressHistory(store);
  store.onChange((resource, before, after) => history[resource === pods ? 'notePod' : 'noteSource'](before, after));
  const listing = (addresses) => endpoints.read(objects.endpoints('tenant/x', addresses));
  const slice = (labels) => endpointSlices.read(objects.slice('tenant/x', [IP], { labels }));
  const source = () => store.get(endpointSlices, 'tenant', 'x') ?? store.get(endpoints, 'tenant', 'x');
  const ask = () => history.isReuse(source(), IP, store.get(pods, 'shop', 'p'), () => false);
  for (const event of events) {
    const [what, version] = event.split(' ');
    const put = (resource, record) => store.put(resource, { ...record, version: Number(version) });
    ({
      list: () => put(endpoints, listing([IP])),
      rewrite: () => put(endpoints, listing(['10.0.0.2', `${IP}=renamed`])),
      unlist: () => put(endpoints, listing([])),
      mirror: () => put(endpointSlices, slice(MIRRORED)),
      'by-hand': () => put(endpointSlices, slice({})),
      admit: () => history.noteAdmitted(listing([IP])),
      own: () => put(pods, pods.read(objects.pod('tenant/p', IP))),
      'own-gone': () => store.remove(pods, 'tenant', 'p'),
      foreign: () => put(pods, pods.read(objects.pod('shop/p', IP))),
      'foreign-gone': () => store.remove(pods, 'shop', 'p'),
      'new-policy': () => history.forgetPods(),
      audit: ask,
    })[what]();
  }
  return ask();
}

test.each([
  ['the entry came first', true, 'list 1', 'foreign 2'],
  ['its watch lagged', true, 'foreign 2', 'list 1'],
  ['it was rewritten since', true, 'list 1', 'foreign 2', 'rewrite 3'],
  ['it was listed while a terminating pod of its own still showed the address', true, 'own 1', 'foreign 2', 'list 3'],
  ['it was admitted just before the pod came, and stored just after', true, 'admit', 'foreign 2', 'list 3'],
  [
    'the address was its own in between',
    true,
    'foreign 1',
    'list 2',
    'audit',
    'foreign-gone',
    'own 3',
    'own-gone',
    'foreign 4',
  ],
  ['a slice outlasts the entry that it mirrored', true, 'list 1', 'foreign 2', 'mirror 3', 'audit', 'unlist 4'],
  ["the slice's watch lagged behind both", true, 'list 1', 'foreign 2', 'unlist 4', 'mirror 3'],
  ['that slice has lost its label', true, 'list 1', 'foreign 2', 'mirror 3', 'by-hand 4', 'unlist 5'],
  ['a slice mirrors an entry that is only reported', false, 'foreign 1', 'list 2', 'mirror 3'],
  ['a slice was written by hand after the pod came', false, 'foreign 1', 'by-hand 2'],
  ['the pod came first', false, 'foreign 1', 'list 2'],
  ["the pods' watch lagged", false, 'list 2', 'foreign 1'],
  ['it had been listed for an earlier pod', false, 'list 1', 'unlist 2', 'foreign 3', 'list 4'],
  ["the namespace's next pod has the same address", false, 'foreign 1', 'list 2', 'audit', 'foreign-gone', 'foreign 3'],
  ['an earlier policy let it be', false, 'list 1', 'foreign 2', 'new-policy'],
])('where %s, it is a reuse: %s', (_, expected, ...events) => {
  expect(play(...events)).toBe(expected);
});
