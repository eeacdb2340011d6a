import { readFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { checkServerIdentity, rootCertificates, type SecureContextOptions } from 'node:tls';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { withoutCredentials } from '../text/url.js';
import type { Cluster } from './kubeconfig-file.js';
import { hostOf, proxyFor } from './proxy.js';

/** How calls reach the API server, and how they know that it is the right one. */
export interface Transport {
  /** For every request. The agent is the one pool of connections. */
  readonly options: https.RequestOptions & Pick<SecureContextOptions, 'allowPartialTrustChain'> & { agent: http.Agent };
  /** The proxy's URL, for messages. */
  readonly proxy: string | undefined;
}

// The timeout is below the idle limits of the API server and of the usual load balancers.
const POOL = { keepAlive: true, timeout: 30_000 };

/** KubeConfig's own agents keep no connection open, and trust neither an intermediate CA nor the system's store. */
export async function createTransport(cluster: Cluster): Promise<Transport> {
  const server = new URL(cluster.server);
  const tls = {
    rejectUnauthorized: !cluster.skipTLSVerify,
    // As in Go, a trusted certificate need not be a root: many clusters' CA is an intermediate.
    allowPartialTrustChain: true,
    ...(server.protocol === 'https:' && !cluster.caData && !cluster.caFile && { ca: await systemRoots() }),
  };

  const proxy = proxyFor(cluster);
  if (!proxy) {
    const { Agent } = server.protocol === 'http:' ? http : https;
    return { options: { ...tls, agent: new Agent(POOL) }, proxy: undefined };
  }
  const name = cluster.tlsServerName?.length ? cluster.tlsServerName : hostOf(server);
  const options: Transport['options'] = {
    ...tls,
    agent: await proxyAgent(proxy),
    // A proxy's agent doesn't tell TLS the address that it dialled, and Node would then verify "localhost".
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
  return { options, proxy: withoutCredentials(proxy.href) };
}

async function proxyAgent(proxy: URL): Promise<http.Agent> {
  if (proxy.protocol.startsWith('socks')) {
    // kubectl leaves the server's name for the proxy to resolve, which this library calls socks5h.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), { keepAlive: true });
  }
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  return new HttpsProxyAgent(proxy, { ...POOL, ca: proxy.protocol === 'https:' ? await systemRoots() : undefined });
}

/** kubectl trusts the system's store, and Node only its own list and NODE_EXTRA_CA_CERTS. This is all three. */
async function systemRoots(): Promise<string[]> {
  const { systemCertsAsync } = await import('system-ca');
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  // A minimal image has no store.
  const stores = await Promise.allSettled([systemCertsAsync(), extra ? readFile(extra, 'utf8') : []]);
  return [...rootCertificates, ...stores.flatMap((store) => (store.status === 'fulfilled' ? store.value : []))];
}
