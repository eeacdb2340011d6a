import { X509Certificate } from 'node:crypto';
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fileCertificate, loopbackCertificate } from '../../src/webhook/certificates/index.js';
import { issue } from '../../src/webhook/certificates/issue.js';
import { temporaryFolder } from '../e2e/support/processes.js';

const [first, second] = [await issue(['first.example']), await issue(['second.example'])];
const early = await issue(['early.example'], Date.now() + 86_400_000);

test('the loopback certificate names this machine alone, and is signed by its authority', async () => {
  const source = await loopbackCertificate();
  const leaf = new X509Certificate(source.current().cert);
  expect(leaf.subjectAltName).toBe('DNS:localhost, IP Address:127.0.0.1, IP Address:0:0:0:0:0:0:0:1');
  expect(leaf.ca).toBe(false);
  expect(leaf.verify(new X509Certificate(source.ca).publicKey)).toBe(true);
});

describe('a certificate in files', () => {
  /** A folder that is updated as the kubelet updates a volume. */
  function volume(initial) {
    const folder = temporaryFolder();
    let version = 0;
    const update = ({ cert, key }) => {
      const content = join(folder, `version-${version++}`);
      mkdirSync(content);
      writeFileSync(join(content, 'tls.crt'), cert);
      if (key !== undefined) writeFileSync(join(content, 'tls.key'), key);
      symlinkSync(content, join(folder, 'next'));
      renameSync(join(folder, 'next'), join(folder, 'data'));
    };
    update(initial);
    const log = { info: vi.fn(), warn: vi.fn() };
    const files = { certFile: join(folder, 'data/tls.crt'), keyFile: join(folder, 'data/tls.key') };
    return { update, log, open: () => fileCertificate({ ...files, log, intervalMs: 5 }) };
  }

  test('keeps the last good pair through a bad update, and takes the next good one', async () => {
    const { update, log, open } = volume(first);
    const source = await open();
    onTestFinished(() => source.stop());
    const changed = vi.fn();
    source.onChange(changed);

    update({ cert: second.cert, key: first.key });
    await expect.poll(() => log.warn.mock.calls[0]?.[0].error).toMatch(/does not belong/);
    expect(source.current()).toEqual({ cert: first.cert, key: first.key });

    update(second);
    await expect.poll(() => changed.mock.calls).toEqual([[{ cert: second.cert, key: second.key }]]);
  });

  test('reads files saved on Windows', async () => {
    const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
    const source = await volume({ cert: windows(first.cert), key: windows(first.key) }).open();
    source.stop();
    expect(source.expiresAt()).toEqual(new Date(new X509Certificate(first.cert).validTo));
  });

  test.each([
    ['a missing key', { cert: first.cert }, /cannot read the private key .*tls\.key: ENOENT/],
    ['an empty certificate', { cert: '', key: first.key }, /tls\.crt holds no .*certificate/],
    ['swapped files', { cert: first.key, key: first.cert }, /tls\.crt holds no .*certificate/],
    ['a key of another pair', { cert: first.cert, key: second.key }, /tls\.key does not belong to .*tls\.crt/],
    ['a chain that is cut off', { ...first, cert: first.cert + first.ca.slice(0, 200) }, /cannot be used for TLS/],
    ['a certificate that is not valid yet', early, /tls\.crt cannot be used for TLS: it is valid only from/],
  ])('refuses to start with %s', async (_, files, message) => {
    await expect(volume(files).open()).rejects.toThrow(message);
  });
});
