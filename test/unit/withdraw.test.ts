import { expect, test } from 'vitest';
import { withdraw } from '../../src/controller/withdraw.js';
import { endpoints, slice } from '../support/objects.js';

const isBad = (address) => address === '10.0.0.1';
const NOT_READY = { ready: false, serving: false };

test('Endpoints keep the address, however it is spelt, among the not-ready ones', () => {
  const object = endpoints('a/x', ['010.0.0.1=bad', '10.0.0.2'], { notReady: ['10.0.0.3'] });
  const expected = endpoints('a/x', ['10.0.0.2'], { notReady: ['10.0.0.3', '010.0.0.1=bad'] });
  expect(withdraw('Endpoints', object, isBad)).toEqual({ field: 'subsets', value: expected.subsets });
});

test("an endpoint's other addresses stay ready", () => {
  const object = {
    endpoints: [{ addresses: ['10.0.0.2', '10.0.0.1'], hostname: 'h', zone: 'z' }, { addresses: ['10.0.0.3'] }],
  };
  expect(withdraw('EndpointSlice', object, isBad).value).toEqual([
    { addresses: ['10.0.0.2'], hostname: 'h', zone: 'z' },
    { addresses: ['10.0.0.1'], hostname: 'h', zone: 'z', conditions: NOT_READY },
    { addresses: ['10.0.0.3'] },
  ]);
});

test('filling a slice to its limit does not save the claim', () => {
  const object = slice('a/x', Array(1000).fill('10.0.0.2'));
  object.endpoints[0].addresses.push('10.0.0.1');
  const { value } = withdraw('EndpointSlice', object, isBad);
  expect(value).toHaveLength(1000);
  expect(value[0].conditions).toEqual(NOT_READY);
});
