import { BlockList } from 'node:net';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { canonicalAddress } from '../../src/dns/address.js';
import { parseRange, rangeContains, RangeIndex } from '../../src/dns/ranges.js';

describe('canonicalAddress', () => {
  test.each([
    ['010.244.001.010', '10.244.1.10'],
    ['0000010.0.0.1', '10.0.0.1'],
    ['::ffff:10.244.1.10', '10.244.1.10'],
    ['::FFFF:af4:10a', '10.244.1.10'],
    ['0:0:0:0:0:ffff:010.244.1.10', '10.244.1.10'],
    ['::10.0.0.1', '::a00:1'],
    ['FD00:0244:0001:0:0:0:0:000A', 'fd00:244:1::a'],
    ['fd00::00000a', 'fd00::a'],
    ['1:0:0:2:0:0:0:3', '1:0:0:2::3'],
    ['1:0:0:2:3:0:0:4', '1::2:3:0:0:4'],
    ['1:2:3:4:5:6:7::', '1:2:3:4:5:6:7:0'],
    ['::', '::'],
  ])('reads %s as %s', (text, canonical) => expect(canonicalAddress(text)).toBe(canonical));

  test.each([
    ...['', '10.1', '1.2.3.4.5', '1.2.3.256', '0x10.0.0.1', '1.2.3.4 ', '1.2.3.4\n', '1.2.3.4.', '-1.2.3.4', 'None'],
    ...[':', ':::', '1::2::3', ':1::2', '1::2:', '1:2:3:4:5:6:7', '1:2:3:4:5:6:7:8:9', '1:2:3:4::5:6:7:8', '10000::'],
    ...['fe80::1%eth0', '[::1]', '::1.2.3', '1.2.3.4::', '1:2:3:4:5:6:7:1.2.3.4'],
  ])('refuses %j', (text) => expect(canonicalAddress(text)).toBeUndefined());

  test('every spelling of an IPv4 address has one form', () => {
    const octet = fc.tuple(fc.nat(255), fc.nat(4));
    fc.assert(
      fc.property(
        fc.tuple(octet, octet, octet, octet),
        fc.constantFrom('', '::ffff:', '0:0::0:FFFF:'),
        (octets, prefix) => {
          const spelt = octets.map(([value, width]) => String(value).padStart(width, '0')).join('.');
          expect(canonicalAddress(prefix + spelt)).toBe(octets.map(([value]) => value).join('.'));
        },
      ),
    );
  });

  test('IPv6 addresses print as the URL standard prints them', () => {
    const group = fc.oneof(fc.constant(0), fc.nat(0xfffe));
    fc.assert(
      fc.property(fc.array(group, { minLength: 8, maxLength: 8 }), (groups) => {
        const spelt = groups.map((value) => value.toString(16).toUpperCase().padStart(4, '0')).join(':');
        expect(`[${canonicalAddress(spelt)}]`).toBe(new URL(`http://[${spelt}]`).hostname);
      }),
      { numRuns: 1000 },
    );
  });

  test('any text is refused, or gives a form that stays as it is', () => {
    const text = fc.oneof(fc.ipV6(), fc.ipV4Extended(), fc.string({ unit: fc.constantFrom(...'01f:.') }), fc.string());
    fc.assert(
      fc.property(text, (written) => {
        const canonical = canonicalAddress(written);
        expect(canonical && canonicalAddress(canonical)).toBe(canonical);
      }),
      { numRuns: 1000 },
    );
  });
});

describe('ranges', () => {
  test.each(['10.0.0.0/33', '::/129', '10.0.0.0/', '/8', '10.0.0.0/8/8', '10.0/8', '::ffff:10.0.0.0/64'])(
    'refuses %s',
    (text) => expect(parseRange(text)).toBeUndefined(),
  );

  test.each([
    ['10.0.0.1', '10.0.0.1', true],
    ['10.0.0.1', '10.0.0.2', false],
    ['::ffff:10.0.0.0/104', '10.9.9.9', true],
    ['0.0.0.0/0', '255.255.255.255', true],
    ['0.0.0.0/0', '::1', false],
    ['::/0', '10.0.0.1', false],
  ])('%s holds %s: %s', (range, address, held) => expect(rangeContains(parseRange(range), address)).toBe(held));

  test.each([
    ['ipv4', 32, fc.tuple(fc.constantFrom(10, 200), fc.nat(3), fc.nat(1), fc.nat(255)).map((parts) => parts.join('.'))],
    ['ipv6', 128, fc.tuple(fc.nat(3), fc.nat(9)).map(([net, host]) => canonicalAddress(`fd00:${net}::${host}`))],
  ])("the %s index agrees with Node's BlockList", (family, width, address) => {
    const ranges = fc.array(fc.record({ address, prefix: fc.nat(width) }));
    fc.assert(
      fc.property(ranges, address, (all, asked) => {
        const index = new RangeIndex();
        for (const range of all) index.add(range, range);
        const expected = all.filter((range) => {
          const list = new BlockList();
          list.addSubnet(range.address, range.prefix, family);
          return list.check(asked, family);
        });
        expect(new Set(index.around(asked))).toEqual(new Set(expected));
      }),
    );
  });
});
