import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { beforeAll, expect, test } from 'vitest';
import { projectRoot } from '../../scripts/tools/find.js';
import { authority, sign } from '../support/pki.js';
import { flags, run, temporaryFolder } from './support/processes.js';
import { startConnectProxy, startSocksProxy } from './support/proxies.js';
import { describeCluster } from './support/suite.js';

const folder = temporaryFolder();
function file(name, content) {
  writeFileSync(join(folder, name), content, { mode: 0o700 });
  return join(folder, name);
}
const base64 = (text) => Buffer.from(text).toString('base64');

// Under this name the API server has a certificate from an intermediate authority.
const CHAINED = 'chained.test';
const root = await authority();
const intermediate = await generate([{ name: 'commonName', value: 'intermediate' }], {
  keyType: 'ec',
  algorithm: 'sha256',
  ca: { key: root.private, cert: root.cert },
  extensions: [{ name: 'basicConstraints', cA: true, critical: true }],
});
const [serving, client] = [await sign([CHAINED], { ca: intermediate }), await sign([], { ca: root })];
const apiServerArgs = flags({
  'tls-sni-cert-key': `${file('sni.crt', `${serving.cert}\n${intermediate.cert}`)},${file('sni.key', serving.private)}`,
  'client-ca-file': file('root.crt', root.cert),
});

const REVIEWS = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
const whoAmI = `
  import { connect } from ${JSON.stringify(join(projectRoot, 'dist/kube/index.js'))};
  const api = await connect();
  console.log(JSON.stringify(await api.create('${REVIEWS}', ${JSON.stringify(review)})));
  api.close();`;
const CLIENTS = {
  kubectl: ['kubectl', ['create', '--raw', REVIEWS, '-f', file('review.json', JSON.stringify(review))]],
  dnsguard: [process.execPath, [file('who-am-i.mjs', whoAmI)]],
};

file(
  'plugin',
  '#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >"$0.info"\necho "Enter the code 1234" >&2\nprintf %s "$ANSWER"\nexit $1\n',
);
function plugin(status, more = {}) {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const env = [{ name: 'ANSWER', value: JSON.stringify({ apiVersion, kind: 'ExecCredential', status }) }];
  return { exec: { apiVersion, command: './plugin', interactiveMode: 'IfAvailable', env, ...more } };
}

describeCluster('a kubeconfig', { controllers: false, dns: false, apiServerArgs }, (cluster) => {
  let token;
  let jwt;
  let port;
  let http;
  let socks;

  beforeAll(async () => {
    [token, port] = [cluster.user.token, cluster.apiServer.port];
    [http, socks] = [await startConnectProxy(port), await startSocksProxy(port)];
    cluster.onStop(() => [http.stop(), socks.stop()]);
    await cluster.api.create({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { namespace: 'default', name: 'jo' },
    });
    jwt = (await cluster.serviceAccount('default', 'jo')).token;
  });

  /** What a client makes of a kubeconfig: who it is, unless it fails, and which hosts it asked a proxy for. */
  async function attempt([command, args], { cluster: more, user = { token }, env, encode = (text) => text }) {
    const config = {
      'current-context': 'c',
      contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
      clusters: [
        { name: 'c', cluster: { server: cluster.url, 'certificate-authority': cluster.apiServer.caFile, ...more } },
      ],
      users: [{ name: 'u', user }],
    };
    const KUBECONFIG = file('config', encode(JSON.stringify(config)));
    const unset = Object.fromEntries(['HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy'].map((name) => [name, '']));
    file('plugin.info', 'null');
    for (const proxy of [http, socks]) proxy.asked.clear();
    const { code, stdout, stderr } = await run(command, args, {
      check: false,
      env: { ...unset, KUBECONFIG, HOME: folder, ...env },
    });
    const { username, uid, groups, extra } = code === 0 ? JSON.parse(stdout).status.userInfo : {};
    return {
      username,
      identity: { uid, groups, extra },
      proxied: [...http.asked, ...socks.asked],
      prompted: stderr.includes('Enter the code 1234'),
      hinted: stderr.includes('Install it first'),
      pluginGot: JSON.parse(readFileSync(join(folder, 'plugin.info'), 'utf8')),
    };
  }

  const developer = { username: 'developer' };
  const fails = { username: undefined };
  const chained = (more) => ({ 'tls-server-name': CHAINED, 'certificate-authority': undefined, ...more });
  // Loopback is never proxied. This address is, and when dialled directly it leads to this machine too.
  const unspecified = () => ({ server: `https://0.0.0.0:${port}`, 'tls-server-name': 'kubernetes' });
  const through = (url, more) => ({ cluster: { 'proxy-url': url, ...more } });

  test.each([
    ['a token', () => ({}), developer],
    ['a token file beside it', () => (file('token', `${token}\n`), { user: { tokenFile: 'token' } }), developer],
    [
      'a token file, and a token that it replaces',
      () => ({ user: { token: 'wrong', tokenFile: file('token', token) } }),
      developer,
    ],
    [
      'an OIDC token',
      () => {
        const config = { 'id-token': jwt, 'client-id': 'c', 'idp-issuer-url': 'https://127.0.0.1:1' };
        return { user: { 'auth-provider': { name: 'oidc', config } } };
      },
      { username: 'system:serviceaccount:default:jo' },
    ],
    ['a wrong token', () => ({ user: { token: 'wrong' } }), fails],
    ['UTF-16 for its encoding', () => ({ encode: (text) => Buffer.from(`\uFEFF${text}`, 'utf16le') }), developer],
    [
      'a client certificate',
      () => ({ user: { 'client-certificate-data': base64(client.cert), 'client-key': file('key', client.private) } }),
      { username: 'test' },
    ],
    [
      'a user, groups and more to impersonate',
      () => ({
        user: {
          token: cluster.token,
          as: 'jo',
          'as-uid': '7',
          'as-groups': ['a', 'b'],
          'as-user-extra': { 'example.com/team': ['x', 'y'] },
        },
      }),
      {
        username: 'jo',
        identity: { uid: '7', groups: ['a', 'b', 'system:authenticated'], extra: { 'example.com/team': ['x', 'y'] } },
      },
    ],

    ['a root as its CA', () => ({ cluster: chained({ 'certificate-authority': 'root.crt' }) }), developer],
    [
      'an intermediate as its CA',
      () => ({ cluster: chained({ 'certificate-authority-data': base64(intermediate.cert) }) }),
      developer,
    ],
    ["another cluster's CA", () => ({ cluster: { 'certificate-authority': 'root.crt' } }), fails],
    [
      'a CA that the system trusts',
      () => ({ cluster: chained(), env: { SSL_CERT_FILE: join(folder, 'root.crt') } }),
      developer,
    ],
    ['no CA that anyone trusts', () => ({ cluster: chained() }), fails],
    [
      "a CA of its own, which replaces the system's",
      () => ({ cluster: { 'tls-server-name': CHAINED }, env: { SSL_CERT_FILE: join(folder, 'root.crt') } }),
      fails,
    ],
    ['verification turned off', () => ({ cluster: chained({ 'insecure-skip-tls-verify': true }) }), developer],

    ['a plugin that prompts', () => ({ user: plugin({ token }) }), { ...developer, prompted: true }],
    [
      'a plugin that gives a certificate',
      () => ({ user: plugin({ clientCertificateData: client.cert, clientKeyData: client.private }) }),
      { username: 'test' },
    ],
    [
      'a plugin that asks about the cluster',
      () => ({
        cluster: { extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }] },
        user: plugin({ token }, { provideClusterInfo: true }),
      }),
      { ...developer, pluginGot: { spec: { cluster: { config: { audience: 'a' } } } } },
    ],
    [
      'a plugin that a token makes needless',
      () => ({ user: { token, ...plugin({}) } }),
      { ...developer, prompted: false },
    ],
    ['a plugin that fails', () => ({ user: plugin({ token }, { args: ['1'] }) }), { ...fails, prompted: true }],
    ['a plugin that gives nothing', () => ({ user: plugin({}) }), fails],
    ['a plugin that needs a terminal', () => ({ user: plugin({ token }, { interactiveMode: 'Always' }) }), fails],
    [
      'a plugin that is not installed',
      () => ({ user: plugin({}, { command: 'dnsguard-absent-plugin', installHint: 'Install it first' }) }),
      { ...fails, hinted: true },
    ],

    [
      'HTTPS_PROXY set',
      () => ({ cluster: unspecified(), env: { HTTPS_PROXY: `http://me:p%40ss@${http.address}` } }),
      { ...developer, proxied: ['me:p@ss@0.0.0.0'] },
    ],
    [
      'its address in NO_PROXY',
      () => ({ cluster: unspecified(), env: { https_proxy: http.address, NO_PROXY: 'example.com,0.0.0.0/8' } }),
      { ...developer, proxied: [] },
    ],
    [
      'a loopback server, and HTTPS_PROXY set',
      () => ({ env: { HTTPS_PROXY: http.address } }),
      { ...developer, proxied: [] },
    ],
    [
      'a proxy-url, which NO_PROXY does not undo',
      () => ({ ...through(`http://${http.address}`), env: { NO_PROXY: '*' } }),
      { ...developer, proxied: ['127.0.0.1'] },
    ],
    ['a SOCKS proxy', () => through(`socks5://${socks.address}`), { ...developer, proxied: ['127.0.0.1'] }],
    [
      'a name for the SOCKS proxy to resolve',
      () =>
        through(`socks5://${socks.address}`, { server: `https://localhost:${port}`, 'tls-server-name': 'kubernetes' }),
      { ...developer, proxied: ['localhost'] },
    ],
    [
      'a SOCKS proxy, and an address that the certificate lacks',
      () => through(`socks5://${socks.address}`, { server: `https://127.0.0.9:${port}` }),
      { ...fails, proxied: ['127.0.0.9'] },
    ],
    [
      'an HTTP proxy, and an address that the certificate lacks',
      () => through(`http://${http.address}`, { server: `https://127.0.0.9:${port}` }),
      { ...fails, proxied: ['127.0.0.9'] },
    ],
  ])('with %s means the same to kubectl and dnsguard', async (_, setUp, expected) => {
    const kubectl = await attempt(CLIENTS.kubectl, setUp());
    expect(kubectl).toMatchObject(expected);
    expect(await attempt(CLIENTS.dnsguard, setUp())).toEqual(kubectl);
  });
});
