import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import type { Authenticator } from '@kubernetes/client-node/dist/auth.js';
import { messageOf } from '../text/error.js';
import type { Target } from './kubeconfig.js';

type Options = Omit<https.RequestOptions, 'headers'> & { headers: http.OutgoingHttpHeaders };

interface ExecConfig {
  readonly apiVersion?: string;
  readonly env?: { name: string; value: string }[] | null;
}

// Tokens and certificates rotate on disk well before they expire.
const REREAD_MS = 10_000;
// Below the idle limits of the API server and of the usual load balancers.
const IDLE_SOCKET_MS = 30_000;

/** The TLS options and headers of a call, kept current as tokens and certificates rotate. */
export class Credentials {
  #current: Promise<Options> | undefined;
  #goodUntil = 0;
  #plugin: Authenticator | undefined;

  constructor(private readonly target: Target) {}

  get(): Promise<Options> {
    if (!this.#current || performance.now() > this.#goodUntil) {
      this.#goodUntil = performance.now() + REREAD_MS;
      this.#current = this.#read().catch((error: unknown) => {
        this.forget();
        const reason = messageOf(error).trim();
        throw new Error(`cannot get the credentials of user "${this.target.user.name}": ${reason}`, { cause: error });
      });
    }
    return this.#current;
  }

  /** Drops what is cached, for when the server has refused it. */
  forget(): void {
    this.#current = undefined;
    this.#plugin = undefined;
  }

  async #read(): Promise<Options> {
    const { cluster, user } = this.target;
    const token = user.tokenFile ? readFileSync(user.tokenFile, 'utf8') : user.token;
    const options: Options = {
      ca: pem(cluster.caData, cluster.caFile),
      cert: pem(user.certData, user.certFile),
      key: pem(user.keyData, user.keyFile),
      rejectUnauthorized: !cluster.skipTLSVerify,
      headers: {},
    };
    if (cluster.tlsServerName) options.servername = cluster.tlsServerName;
    if (user.username) options.auth = `${user.username}:${user.password ?? ''}`;
    if (user.impersonateUser) options.headers['Impersonate-User'] = user.impersonateUser;
    if (token) options.headers.Authorization = `Bearer ${token.trim()}`;
    else await this.#askPlugin(options);
    return options;
  }

  async #askPlugin(options: Options): Promise<void> {
    const { user } = this.target;
    if (user.exec) {
      const { ExecAuth } = await import('@kubernetes/client-node/dist/exec_auth.js');
      this.#plugin ??= new ExecAuth();
      await this.#plugin.applyAuthentication({ ...user, exec: withExecInfo(user.exec as ExecConfig) }, options);
    } else if (user.authProvider) {
      const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
      this.#plugin ??= new OpenIDConnectAuth();
      if (!this.#plugin.isAuthProvider(user)) throw new Error('as in kubectl, the only auth-provider is oidc');
      await this.#plugin.applyAuthentication(user, options);
    }
  }
}

function pem(base64: string | undefined, file: string | undefined): string | undefined {
  if (base64) return Buffer.from(base64, 'base64').toString();
  return file ? readFileSync(file, 'utf8') : undefined;
}

// Plugins learn from this variable which version to answer in. The library leaves it out.
function withExecInfo(exec: ExecConfig): ExecConfig {
  const info = { apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
  return { ...exec, env: [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }] };
}

/** One pool of connections for every call. */
export async function createAgent({ cluster }: Target): Promise<http.Agent> {
  if (cluster.proxyUrl) {
    const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
    const config = new KubeConfig();
    config.loadFromClusterAndUser(cluster, { name: 'anonymous' });
    const options: https.RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    return options.agent as http.Agent;
  }
  const { Agent } = cluster.server.startsWith('http:') ? http : https;
  return new Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });
}
