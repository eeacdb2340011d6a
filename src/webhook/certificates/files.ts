import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { messageOf } from '../../text/error.js';
import { type KeyPair, type Log, ServedCertificate } from './source.js';
import { whyUnusable } from './usable.js';

export interface FileOptions {
  readonly certFile: string;
  readonly keyFile: string;
  readonly log: Log;
  readonly intervalMs?: number;
}

/**
 * A certificate that someone else renews. The files are polled, because the kubelet updates a volume by
 * swapping a symbolic link, which file watchers miss. A pair caught half written is tried again.
 */
export async function fileCertificate({ log, intervalMs = 2000, ...files }: FileOptions): Promise<ServedCertificate> {
  const read = (): Promise<KeyPair> => readPair(files.certFile, files.keyFile);
  return new ServedCertificate(await read()).follow(read, intervalMs, log);
}

async function readPair(certFile: string, keyFile: string): Promise<KeyPair> {
  const [cert, certificate] = await readPem(certFile, 'certificate', (text) => new X509Certificate(text));
  const [key, privateKey] = await readPem(keyFile, 'private key', createPrivateKey);
  if (!certificate.checkPrivateKey(privateKey)) {
    throw new Error(`the key in ${keyFile} does not belong to the certificate in ${certFile}`);
  }
  const problem = whyUnusable({ cert, key });
  if (problem) throw new Error(`${certFile} cannot be used for TLS: ${problem}`);
  return { cert, key };
}

async function readPem<T>(file: string, what: string, parse: (text: string) => T): Promise<[string, T]> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new Error(`cannot read the ${what} ${file}: ${messageOf(error)}`, { cause: error });
  });
  try {
    return [text, parse(text)];
  } catch (error) {
    throw new Error(`${file} holds no unencrypted PEM ${what}`, { cause: error });
  }
}
