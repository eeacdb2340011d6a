import { endpoints, pod, service, slice } from '../../test/support/objects.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const outside = (index) => `198.${18 + (index >> 16)}.${(index >> 8) & 255}.${index & 255}`;
const ofPod = (index) => `10.200.${index >> 8}.${index & 255}`;
const inIPv6PodRange = (index) => `fd00:244:2::1:${index.toString(16)}`;
const named = (address) => `${address}=${'h'.repeat(20)}`;

/** A slice holds at most 1,000 endpoints of 100 addresses. */
function packed(path, addresses, options) {
  const object = slice(path, addresses.slice(0, 1), options);
  object.endpoints = times(Math.ceil(addresses.length / 100), (index) => ({
    addresses: addresses.slice(index * 100, index * 100 + 100),
    hostname: 'h',
  }));
  return object;
}

/** A tenth of the limit for one object. */
const MOST = 1250;
const copies = (count) => Array(count).fill('198.18.0.1');
const distinct = (count, from = 0) => times(count, (index) => outside(from + index));

export default [
  {
    rule: 'ptr-takeover',
    name: 'copies of one named address, which 50 slices of other namespaces name too',
    state: (scale) => times(50, (index) => packed(`n${index}/x`, copies(200 * scale))),
    write: (scale) => packed('tenant/x', copies(MOST * scale)),
  },
  {
    rule: 'ptr-takeover',
    name: "every address is another namespace's pod",
    state: (scale) => times(MOST * scale, (index) => pod(`shop/p${index}`, ofPod(index))),
    write: (scale) =>
      endpoints(
        'tenant/x',
        times(MOST * scale, (index) => named(ofPod(index))),
      ),
  },
  {
    rule: 'ptr-takeover',
    name: 'a Service that publishes such Endpoints',
    state: (scale) => [
      ...times(MOST * scale, (index) => pod(`shop/p${index}`, ofPod(index))),
      endpoints('tenant/x', times(MOST * scale, ofPod)),
    ],
    write: () => service('tenant/x'),
  },
  {
    rule: 'ptr-squatting',
    name: 'every address is a free IPv6 one',
    write: (scale) => packed('tenant/x', times(MOST * scale, inIPv6PodRange)),
  },
  {
    rule: 'ptr-ambiguous',
    name: 'a full namespace, whose slices all name the same addresses',
    state: (scale) => times(15, (index) => packed(`tenant/s${index}`, distinct(MOST * scale))),
    write: (scale) => packed('tenant/x', distinct(MOST * scale)),
  },
  {
    rule: 'ptr-ambiguous',
    name: 'thousands of slices of one namespace on one address',
    state: (scale) => times(2000 * scale, (index) => slice(`tenant/s${index}`, ['198.18.0.1=h'])),
    write: (scale) => packed('tenant/x', copies(MOST * scale)),
  },
  {
    rule: 'slice-without-service',
    name: 'an unlabelled slice',
    write: (scale) => packed('tenant/x', distinct(MOST * scale), { service: null }),
  },
  {
    rule: 'pod-address-conflict',
    name: 'thousands of pods on one address',
    state: (scale) => times(500 * scale, (index) => pod(`tenant/p${index}`, '10.244.2.9')),
    write: () => endpoints('shop/x', ['10.244.2.9']),
  },
  {
    rule: 'size-limit',
    name: 'fifteen slices of 100,000 distinct addresses',
    state: (scale) => times(15, (index) => packed(`tenant/s${index}`, distinct(10_000 * scale, index * 100_000))),
    write: (scale) => packed('tenant/x', distinct(10_000 * scale)),
  },
];
