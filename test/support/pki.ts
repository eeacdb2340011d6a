import { isIP } from 'node:net';
import { generate } from 'selfsigned';

const common = { keyType: 'ec', algorithm: 'sha256', notBeforeDate: new Date(Date.now() - 3_600_000) };

export function authority() {
  const extensions = [
    { name: 'basicConstraints', cA: true, critical: true },
    { name: 'keyUsage', keyCertSign: true, critical: true },
  ];
  return generate([{ name: 'commonName', value: 'test-ca' }], { ...common, extensions });
}

/** Resolves to `{cert, private}`. Without `ca` it signs itself, and without `usages` it has no extended usage. */
export function sign(sans, { ca = undefined, usages = ['serverAuth', 'clientAuth'] } = {}) {
  const extensions = [
    { name: 'keyUsage', digitalSignature: true },
    ...(usages.length > 0
      ? [{ name: 'extKeyUsage', ...Object.fromEntries(usages.map((usage) => [usage, true])) }]
      : []),
    ...(sans.length > 0
      ? [{ name: 'subjectAltName', altNames: sans.map((value) => ({ type: isIP(value) ? 7 : 2, value })) }]
      : []),
  ];
  return generate([{ name: 'commonName', value: 'test' }], {
    ...common,
    extensions,
    ...(ca && { ca: { key: ca.private, cert: ca.cert } }),
  });
}
