import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { listInBatches } from '../../../src/kube/index.js';
import { findTarget } from '../../../src/kube/kubeconfig.js';
import { proxyFor } from '../../../src/kube/proxy.js';
import { stubApi } from '../../support/stub-api.js';

const folder = mkdtempSync(join(tmpdir(), 'dnsguard-api-'));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name, content) {
  writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  return join(folder, name);
}

describe('finding the cluster', () => {
  const config = (name, server) => ({
    'current-context': name,
    contexts: [{ name, context: { cluster: 'shared', user: name, namespace: `${name}-space` } }],
    clusters: [{ name: 'shared', cluster: { server, 'certificate-authority': 'ca.crt' } }],
    users: [{ name, user: { tokenFile: 'token' } }],
  });
  const first = file('first', config('one', 'https://127.0.0.1:1'));
  const second = file('second', config('two', 'https://127.0.0.1:2'));
  const env = { KUBECONFIG: [join(folder, 'absent'), first, second].join(':') };

  it('merges $KUBECONFIG as kubectl does: missing files are skipped and the first value wins', () => {
    expect(findTarget({}, env)).toMatchObject({
      cluster: { server: 'https://127.0.0.1:1', caFile: join(folder, 'ca.crt') },
      user: { name: 'one', tokenFile: join(folder, 'token') },
      namespace: 'one-space',
    });
    expect(findTarget({ context: 'two' }, env)).toMatchObject({
      cluster: { server: 'https://127.0.0.1:1' },
      user: { name: 'two' },
    });
  });

  it('reads only the file that the flag names', () => {
    expect(findTarget({ kubeconfig: second }, env).cluster.server).toBe('https://127.0.0.1:2');
  });

  it('says what is wrong, without quoting the file', () => {
    expect(() => findTarget({}, { HOME: folder })).toThrow(/no cluster to connect to.*\.kube\/config/);
    expect(() => findTarget({ context: 'three' }, env)).toThrow('has no context named "three"');
    expect(() => findTarget({ kubeconfig: join(folder, 'absent') }, {})).toThrow(/cannot read kubeconfig .*ENOENT/);
    expect(() => findTarget({ kubeconfig: file('empty', '') }, {})).toThrow('has no current context');
    expect(() => findTarget({ kubeconfig: file('broken', 'token: [hunter2') }, {})).toThrow(/^cannot read[^\n]*$/);
    expect(() => findTarget({ kubeconfig: file('typed', { users: [{ user: { token: ['hunter2'] } }] }) }, {})).toThrow(
      /: users\[0\]\.user\.token must be a string, not a list$/,
    );
  });
});

describe('choosing a proxy', () => {
  const proxied = (server, env) => proxyFor({ name: 'c', server }, { HTTPS_PROXY: 'proxy.test:3128', ...env })?.href;

  it.each([
    ['https://api.example.com', '', true],
    ['https://api.example.com', '*', false],
    ['https://api.example.com', 'other.test, Example.com', false],
    ['https://example.com', 'example.com', false],
    ['https://notexample.com', 'example.com', true],
    ['https://example.com', '.example.com', true],
    ['https://api.example.com', '*.example.com', false],
    ['https://api.example.com', 'example.com:443', false],
    ['https://api.example.com:6443', 'example.com:443', true],
    ['https://10.96.0.1', '10.0.0.0/8', false],
    ['https://10.96.0.1', '10.0.0.0/16,10.0.0.0/99,0.1,::/0', true],
    ['https://10.96.0.1:6443', '10.96.0.1:6443', false],
    ['https://[fd00::1]', 'fd00::/8', false],
    ['https://[fd00::1]', '[fd00:0::1]:443', false],
    ['https://localhost', '', false],
    ['https://127.0.0.2', '', false],
    ['https://[::1]', '', false],
    ['http://api.example.com', '', false],
  ])('%s with no_proxy=%s: %s', (server, no_proxy, expected) => {
    expect(proxied(server, { no_proxy })).toBe(expected ? 'http://proxy.test:3128/' : undefined);
  });

  it('names the variable that is wrong, without its password', () => {
    expect(() => proxied('https://a.test', { HTTPS_PROXY: 'ftp://me:hunter2@b.test' })).toThrow(
      /^HTTPS_PROXY is not an http, https or socks5 URL$/,
    );
  });
});

describe('calls', () => {
  it('sends each verb with its content type, on one connection', async () => {
    const { client, calls } = await stubApi((call) => call.reply(200, {}));
    await client.create('/x', { a: 1 });
    await client.update('/x', { a: 1 });
    await client.mergePatch('/x', { a: 1 });
    await client.jsonPatch('/x', []);
    await client.apply('/x', { a: 1 });
    await client.delete('/x', { preconditions: { resourceVersion: '7' } });
    expect(calls.map((call) => `${call.method} ${call.headers['content-type']}`)).toEqual([
      'POST application/json',
      'PUT application/json',
      'PATCH application/merge-patch+json',
      'PATCH application/json-patch+json',
      'PATCH application/apply-patch+yaml',
      'DELETE application/json',
    ]);
    expect(calls[4].query).toEqual({ fieldManager: 'dnsguard', force: 'true' });
    expect(calls[5].body).toEqual({ preconditions: { resourceVersion: '7' } });
    expect(new Set(calls.map((call) => call.port)).size).toBe(1);
  });

  it("reports a refusal with its status and the server's message", async () => {
    const { client } = await stubApi((call) => call.reply(Number(call.path.slice(1)), { message: 'not for you' }));
    await expect(client.find('/403')).rejects.toMatchObject({ status: 403, detail: 'not for you' });
    await expect(client.find('/404')).resolves.toBeUndefined();
  });

  it.each([
    ['before the headers', () => undefined],
    ['in the body', (call) => call.response.write('{')],
  ])('gives up on a server that goes quiet %s', async (_, handle) => {
    const { client } = await stubApi(handle);
    await expect(client.get('/x', { timeoutMs: 100 })).rejects.toThrow('timed out after 0.1 s');
  });

  it('reads a rotated token as soon as the old one is refused', async () => {
    let valid = 'old';
    const { client } = await stubApi(
      (call) => call.reply(call.headers.authorization === `Bearer ${valid}` ? 200 : 401, 1),
      {
        tokenFile: file('rotating', 'old\n'),
      },
    );
    expect(await client.get('/x')).toBe(1);
    file('rotating', (valid = 'new'));
    expect(await client.get('/x')).toBe(1);
    valid = 'unknown';
    await expect(client.get('/x')).rejects.toMatchObject({ status: 401 });
  });

  it('says so when an OIDC token has expired, and calls nobody', async () => {
    const expired = [{}, { exp: 1 }, {}]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    const config = {
      'id-token': expired,
      'refresh-token': 'r',
      'client-id': 'c',
      'idp-issuer-url': 'https://127.0.0.1:1',
    };
    const { client, calls } = await stubApi((call) => call.reply(200, 1), { authProvider: { name: 'oidc', config } });
    await expect(client.get('/x')).rejects.toThrow(/user "tester": its auth-provider has no valid token; run kubectl/);
    expect(calls).toEqual([]);
  });

  it('runs an exec plugin once for simultaneous calls', async () => {
    const runs = file('runs', '');
    const script = `fs.appendFileSync(process.argv[1], 'x');
      console.log(JSON.stringify({ status: { token: JSON.parse(process.env.KUBERNETES_EXEC_INFO).apiVersion } }))`;
    const exec = { apiVersion: 'v1', command: process.execPath, args: ['-e', script, runs] };
    const { client } = await stubApi((call) => call.reply(200, call.headers.authorization), { exec });
    expect(await Promise.all([client.get('/a'), client.get('/b')])).toEqual(['Bearer v1', 'Bearer v1']);
    expect(readFileSync(runs, 'utf8')).toBe('x');
  });

  it('runs it once more, not once for each call, when its token is refused', async () => {
    const runs = file('reruns', '');
    const script = `fs.appendFileSync(process.argv[1], 'x');
      console.log(JSON.stringify({ status: { token: fs.readFileSync(process.argv[1], 'utf8') } }))`;
    const exec = { command: process.execPath, args: ['-e', script, runs] };
    const { client } = await stubApi((call) => call.reply(call.headers.authorization === 'Bearer x' ? 401 : 200, 1), {
      exec,
    });
    expect(await Promise.all(['/a', '/b', '/c'].map((path) => client.get(path)))).toEqual([1, 1, 1]);
    expect(readFileSync(runs, 'utf8')).toBe('xx');
  });

  it('lists page by page, and waits out a 429', async () => {
    const { client, calls } = await stubApi((call) => {
      if (calls.length === 2) return call.reply(429, {}, { 'Retry-After': '0.01' });
      const last = call.query.continue === 'more';
      return call.reply(200, { metadata: { resourceVersion: '9', continue: last ? '' : 'more' }, items: [last] });
    });
    const pages = [];
    for await (const page of listInBatches(client, '/x')) pages.push(page);
    expect(pages.filter(({ items }) => items.length > 0)).toEqual([
      { items: [false], resourceVersion: '9' },
      { items: [true], resourceVersion: '9' },
    ]);
  });
});
