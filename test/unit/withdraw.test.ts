import jsonPatch from 'fast-json-patch';
import { expect, test } from 'vitest';
import { withdraw } from '../../src/controller/quarantine/withdraw.js';
import { endpoints, slice } from '../support/objects.js';

const isBad = (address) => address.startsWith('10.0.0.');
const NOT_READY = { ready: false, serving: false };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** The object after each patch, until there is none. */
function* steps(kind, object) {
  for (let patch; (patch = withdraw(kind, object, isBad)).length > 0;) {
    const operations = patch.map(({ path, value }) => ({ op: 'add', path, value }));
    yield (object = jsonPatch.applyPatch(object, operations, false, false).newDocument);
  }
}

test('Endpoints keep the address, however it is spelt, among the not-ready ones', () => {
  const object = endpoints('a/x', ['010.0.0.1=bad', '10.0.1.2'], { notReady: ['10.0.1.3'] });
  expect([...steps('Endpoints', object)]).toEqual([
    endpoints('a/x', ['10.0.1.2'], { notReady: ['010.0.0.1=bad', '10.0.1.3'] }),
  ]);
});

test("an endpoint's other addresses stay ready", () => {
  const object = {
    endpoints: [{ addresses: ['10.0.1.2', '10.0.0.1'], hostname: 'h', zone: 'z' }, { addresses: ['10.0.1.3'] }],
  };
  expect([...steps('EndpointSlice', object)].map((one) => one.endpoints)).toEqual([
    [
      { addresses: ['10.0.1.2'], hostname: 'h', zone: 'z' },
      { addresses: ['10.0.1.3'] },
      { addresses: ['10.0.0.1'], hostname: 'h', zone: 'z', conditions: NOT_READY },
    ],
  ]);
});

test('filling a slice to its limit does not save the claim', () => {
  const object = slice('a/x', Array(1000).fill('10.0.1.2'));
  object.endpoints[0].addresses.push('10.0.0.1');
  const [{ endpoints: after }] = steps('EndpointSlice', object);
  expect(after).toHaveLength(1000);
  expect(after[0].conditions).toEqual(NOT_READY);
});

test('many addresses go sixteen at a time, and their neighbours stay', () => {
  const object = endpoints('a/x', ['10.0.1.2', ...times(40, (index) => `10.0.0.${index}`)]);
  expect([...steps('Endpoints', object)].map(({ subsets }) => subsets[0].addresses.length)).toEqual([25, 9, 1]);
});

test('listing one address a thousand times buys no time', () => {
  const object = endpoints('a/x', ['10.0.1.2', ...times(1000, (index) => `10.0.0.1=h${index}`)]);
  expect([...steps('Endpoints', object)].map(({ subsets }) => subsets[0].addresses)).toEqual([[]]);
});
