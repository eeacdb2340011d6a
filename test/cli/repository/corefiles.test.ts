import { expect, test } from 'vitest';
import { describeWithTools } from '../../e2e/support/suite.js';
import { checkFolder, lineOf, yaml } from './support.js';

const corefile = `.:53 {
    kubernetes cluster.local in-addr.arpa ip6.arpa
    template IN A example.org {
        answer "{{ .Name }} 60 IN A 192.0.2.1"
    }
    proxy . /etc/resolv.conf
}
`;
const line = lineOf(corefile, 'proxy');
const VERSION = ['--coredns-version', '1.12.0'];
const LATEST = ['--ruleset', 'latest', ...VERSION];

test("a finding points at the Corefile's line within a ConfigMap", async () => {
  const metadata = { namespace: 'kube-system', name: 'coredns' };
  const text = yaml({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { Corefile: corefile } });
  const { code, places, json } = await checkFolder({ 'dns.yaml': text }, ['.', ...LATEST]);
  expect([code, json.unknown]).toEqual([1, []]);
  expect(places).toContain(`dns.yaml:${lineOf(text, 'proxy')}`);
});

test('a bare Corefile has no variables, and takes an ignore comment', async () => {
  const bare = await checkFolder({ Corefile: `${corefile}# \${NOTE}\n` }, ['Corefile', ...VERSION]);
  expect([bare.code, bare.json.unknown]).toEqual([1, []]);
  expect(bare.places).toContain(`Corefile:${line}`);
  const rules = [...new Set(bare.json.findings.map(({ rule }) => rule))];
  const ignoring = { Corefile: `# dnsguard:ignore ${rules} Our build has the plugin.\n${corefile}` };
  expect(await checkFolder(ignoring, ['Corefile', ...VERSION])).toMatchObject({ code: 0, verdicts: [] });
});

describeWithTools('a generated ConfigMap', ['kubectl'], () => {
  test('has its findings in the file that it was made from', async () => {
    const generator = '{name: coredns, namespace: kube-system, files: [Corefile=dns.conf]}';
    const files = {
      'kustomization.yaml': `configMapGenerator: [${generator}]\ngeneratorOptions: {disableNameSuffixHash: true}`,
      'dns.conf': corefile,
    };
    expect((await checkFolder(files, ['.', '--render', ...LATEST])).places).toContain(`dns.conf:${line}`);
  });
});
