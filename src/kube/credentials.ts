import type { OutgoingHttpHeaders } from 'node:http';
import type https from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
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
  #config: KubeConfig | undefined;

  constructor(private readonly target: Target) {}

  /** Callers share one read, however long it takes: a plugin may be waiting for someone to log in. */
  async get(): Promise<RequestOptions> {
    if (this.#current && performance.now() < this.#goodUntil) return this.#current;
    return (this.#reading ??= this.#read().finally(() => (this.#reading = undefined)));
  }

  /** Drops credentials that the server has refused, unless newer ones have replaced them. */
  forget(refused: RequestOptions): void {
    if (refused === this.#current) this.#current = this.#config = undefined;
  }

  async #read(): Promise<RequestOptions> {
    const { user } = this.target;
    const options: RequestOptions = { headers: impersonation(user) };
    try {
      await (this.#config ??= configFor(this.target)).applyToHTTPSOptions(options);
      if (user.authProvider && !options.headers.Authorization)
        throw new Error('its auth-provider has no valid token; run kubectl to renew it');
    } catch (error) {
      throw new Error(`cannot get the credentials of user "${user.name}": ${messageOf(error).trim()}`, {
        cause: error,
      });
    }
    // KubeConfig leaves a token file's last newline in the header.
    const { headers } = options;
    if (typeof headers.Authorization === 'string') headers.Authorization = headers.Authorization.trim();
    this.#goodUntil = performance.now() + REREAD_MS;
    return (this.#current = options);
  }
}

function configFor({ cluster, user: { exec, tokenFile, ...user } }: Target): KubeConfig {
  const config = new KubeConfig();
  // KubeConfig fails to renew an OIDC token, and would not save the next refresh token for kubectl.
  delete (user.authProvider as { config?: Record<string, string> } | undefined)?.config?.['refresh-token'];
  // KubeConfig knows a token file only in this form. As in kubectl, it comes before a token.
  const fromFile = tokenFile && { token: undefined, authProvider: { config: { tokenFile } } };
  config.loadFromClusterAndUser(cluster, { ...user, ...fromFile });
  if (exec) config.addAuthenticator(new ExecPlugin(exec, cluster));
  return config;
}

/** KubeConfig sends only `as`, so calls would have other rights than kubectl's. */
function impersonation(user: User): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  if (user['as-uid']) headers['Impersonate-Uid'] = user['as-uid'];
  if (user['as-groups']) headers['Impersonate-Group'] = [...user['as-groups']];
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    headers[`Impersonate-Extra-${encodeURIComponent(key)}`] = [values].flat().map(String);
  }
  return headers;
}
