import { describe, expect, test } from 'vitest';
import { dnsguard, fileWith } from '../support/cli.js';
import { stubApi } from '../support/stub-api.js';

function audit(cluster, { user = '{}', policy = '' } = {}) {
  const kubeconfig = `current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: ${JSON.stringify(cluster)}}]
users:
- name: a
  user: ${user}
`;
  return dnsguard(['audit', '--kubeconfig', fileWith(kubeconfig), '--policy', fileWith(`version: 1\n${policy}`)]);
}

describe('no password is printed', () => {
  test.each([
    ["the server's URL", (host) => ({ server: `http://jo:hunter2@${host}` }), /no usable answer from .*127\.0\.0\.1/],
    ["the server's URL, unescaped", (host) => ({ server: `http://${host}/hunter2@x` }), /no usable answer/],
    ['a URL that does not parse', (host) => ({ server: `http://jo:hunter2/@${host}` }), /not an http or https URL/],
    ['a URL without a scheme', (host) => ({ server: `jo:hunter2@${host}` }), /not an http or https URL/],
    [
      "the proxy's URL",
      (host) => ({ server: `http://${host}`, 'proxy-url': `http://jo:hunter2@${host}` }),
      /through the proxy .*127\.0\.0\.1/,
    ],
  ])('from %s', async (_, clusterAt, cause) => {
    const { url } = await stubApi(({ response }) => response.destroy());
    const { code, stdout, stderr } = await audit(clusterAt(new URL(url).host));
    expect([code, stderr]).toEqual([2, expect.stringMatching(cause)]);
    expect(stdout + stderr).not.toContain('hunter2');
  });

  test.each([
    ['*hunter2', /an alias without its anchor/],
    ['|hunter2', /line 7 is not valid YAML/],
    ['!hunter2', /a tag; quote what starts with/],
  ])('from the unquoted value %s', async (password, cause) => {
    const { stderr } = await audit({ server: '' }, { user: `\n    password: ${password}` });
    expect(stderr).toMatch(cause);
    expect(stderr).not.toContain('hunter2');
  });
});

describe('where the API server answers 503', () => {
  const failing = (pattern) =>
    stubApi(({ path, reply }) =>
      pattern.test(path) ? reply(503, { message: 'down' }) : reply(200, { metadata: {}, items: [] }),
    );

  test.each([
    ['for a kind that the address rules need', /pods$/, '', 2, /^dnsguard: GET \/api\/v1\/pods: .*503/m],
    ['for another', /ingresses$/, '', 0, /going on without ingresses.*503/],
    ['for everything, with no address rule on', /./, 'mode: off\nrules: {external-name: warn}', 2, /503/],
  ])('%s', async (_, pattern, policy, code, message) => {
    const { url } = await failing(pattern);
    expect(await audit({ server: url }, { policy })).toMatchObject({ code, stderr: expect.stringMatching(message) });
  });
});
