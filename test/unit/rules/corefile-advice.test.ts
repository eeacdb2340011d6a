// test/e2e/corefile-advice.test.ts follows this advice on the real CoreDNS.
import { describe, expect, test } from 'vitest';
import { configMap, corefile, deployment, dnsWorld } from '../../support/coredns.js';

const fixes = (findings) => findings.map(({ fix }) => fix);

describe('a forward that an earlier one hides', () => {
  const importing = corefile('import custom/*.override', 'stub.example {\nforward . 192.0.2.9\n}');

  test.each([
    [
      '.',
      'Put it in place of the `forward` on line 5 of /etc/coredns/Corefile. If it is only for some domains, move it to a new block that names them, such as `corp.example:53`, in a key that ends in `.server`.',
    ],
    [
      'a.example',
      'Move it above line 5 of /etc/coredns/Corefile, or to a new block `a.example:53`, in a key that ends in `.server`.',
    ],
    ['local', 'Move it above line 5 of /etc/coredns/Corefile.'],
    ['10.in-addr.arpa', 'Move it above line 5 of /etc/coredns/Corefile.'],
    ['stub.example', 'Remove it: the block on line 8 of /etc/coredns/Corefile gets the queries for its zone.'],
  ])('for %s', (zone, fix) => {
    const override = configMap({ 'a.override': `forward ${zone} 192.0.2.1` }, 'coredns-custom');
    expect(fixes(dnsWorld([deployment(), configMap(importing)]).apply(override))).toEqual([fix]);
  });

  test("for its own block's zone", () => {
    const text = corefile('', 'a.example {\nforward . 192.0.2.1\nforward a.example 192.0.2.2\n}');
    expect(fixes(dnsWorld().apply(configMap(text)))).toEqual(['Put it in place of the `forward` on line 9.']);
  });
});

describe('a file that the pods lack', () => {
  const item = (key, path = key) => ({ key, path });
  const fixFor = (line, items, container = {}) => {
    const volumes = [{ name: 'config', configMap: { name: 'coredns', items } }];
    const workload = deployment(
      '1.11.3',
      { volumeMounts: [{ name: 'config', mountPath: '/etc/coredns' }], ...container },
      { volumes },
    );
    return fixes(dnsWorld([workload]).apply(configMap({ Corefile: corefile(line), extra: '' }))).join();
  };
  const hosts = (path) => `hosts ${path} a.example`;

  test.each([
    hosts('/etc/coredns/extra'),
    `root /etc/coredns\n${hosts('extra')}`,
    'file /etc/coredns/extra a.example',
    'import extra',
    'autopath /etc/coredns/extra',
  ])('and the volume leaves out: %j', (line) => {
    expect(fixFor(line, [item('Corefile')])).toContain("Add `{key: extra, path: extra}` to the volume's `items`");
  });

  test('and have at another path', () => {
    expect(fixFor(hosts('/etc/coredns/extra'), [item('Corefile'), item('extra', 'more/extra')])).toBe(
      'ConfigMap coredns has the key `extra`, at `/etc/coredns/more/extra`. Write that path.',
    );
  });

  test('since only the Corefile is mounted, by subPath', () => {
    const volumeMounts = [{ name: 'config', mountPath: '/etc/coredns/Corefile', subPath: 'Corefile' }];
    expect(fixFor(hosts('/etc/coredns/extra'), undefined, { volumeMounts })).toBe(
      'ConfigMap coredns has the key `extra`, but no volume mounts it. Mount it at `/etc/coredns/extra`.',
    );
  });

  test('and no ConfigMap has', () => {
    expect(fixFor(hosts('/etc/coredns/other'), undefined)).toBe('Add it to the ConfigMap, and mount it.');
  });
});
