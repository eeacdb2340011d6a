import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import type https from 'node:https';
import type { OpenIDConnectAuth } from '@kubernetes/client-node/dist/oidc_auth.js';
import { messageOf } from '../text/error.js';
import { ExecPlugin } from './exec-plugin.js';
import type { User } from './kubeconfig-file.js';
import type { Target } from './kubeconfig.js';

export type RequestOptions = Omit<https.RequestOptions, 'headers'> & { headers: OutgoingHttpHeaders };

// Tokens and certificates rotate on disk well before they expire.
const REREAD_MS = 10_000;

/** The TLS options and headers of a call, kept current as tokens and certificates rotate. */
export class Credentials {
  #current: RequestOptions | undefined;
  #reading: Promise<RequestOptions> | undefined;
  #goodUntil = 0;
  #plugin: ExecPlugin | undefined;
  #oidc: OpenIDConnectAuth | undefined;

  constructor(private readonly target: Target) {}

  /** Callers share one read, however long it takes: a plugin may be waiting for someone to log in. */
  async get(): Promise<RequestOptions> {
    if (this.#current && performance.now() < this.#goodUntil) return this.#current;
    return (this.#reading ??= this.#refresh().finally(() => (this.#reading = undefined)));
  }

  /** Drops credentials that the server has refused, unless newer ones have replaced them. */
  forget(refused: RequestOptions): void {
    if (refused === this.#current) this.#current = this.#plugin = this.#oidc = undefined;
  }

  async #refresh(): Promise<RequestOptions> {
    try {
      this.#current = await this.#read();
      this.#goodUntil = performance.now() + REREAD_MS;
      return this.#current;
    } catch (error) {
      const reason = messageOf(error).trim();
      throw new Error(`cannot get the credentials of user "${this.target.user.name}": ${reason}`, { cause: error });
    }
  }

  async #read(): Promise<RequestOptions> {
    const { cluster, user } = this.target;
    const ca = pem(cluster['certificate-authority-data'], cluster['certificate-authority']);
    const options: RequestOptions = {
      cert: pem(user['client-certificate-data'], user['client-certificate']),
      key: pem(user['client-key-data'], user['client-key']),
      headers: impersonation(user),
      ...(ca && { ca }),
    };
    const token = user.tokenFile ? readFileSync(user.tokenFile, 'utf8') : user.token;
    if (token) options.headers.Authorization = `Bearer ${token.trim()}`;
    else if (user.username) options.auth = `${user.username}:${user.password ?? ''}`;
    else if (user['auth-provider']) await this.#askAuthProvider(options);
    else if (user.exec && !options.cert) {
      const status = await (this.#plugin ??= new ExecPlugin(user.exec, cluster)).credential(ca);
      if (status.token) options.headers.Authorization = `Bearer ${status.token}`;
      [options.cert, options.key] = [status.clientCertificateData, status.clientKeyData];
    }
    return options;
  }

  async #askAuthProvider(options: RequestOptions): Promise<void> {
    const { name, 'auth-provider': authProvider } = this.target.user;
    if (authProvider?.name !== 'oidc') throw new Error('as in kubectl, the only auth-provider is oidc');
    const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
    await (this.#oidc ??= new OpenIDConnectAuth()).applyAuthentication({ name, authProvider }, options);
  }
}

function pem(base64: string | undefined, file: string | undefined): string | undefined {
  if (base64) return Buffer.from(base64, 'base64').toString();
  return file ? readFileSync(file, 'utf8') : undefined;
}

function impersonation(user: User): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  if (user.as) headers['Impersonate-User'] = user.as;
  if (user['as-uid']) headers['Impersonate-Uid'] = user['as-uid'];
  if (user['as-groups']) headers['Impersonate-Group'] = user['as-groups'];
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    headers[`Impersonate-Extra-${encodeURIComponent(key)}`] = values;
  }
  return headers;
}
