import { canonicalAddress } from '../dns/address.js';
import { parseRange, rangeContains } from '../dns/ranges.js';
import type { Cluster } from './kubeconfig-file.js';

const NEVER_PROXIED = ['127.0.0.0/8', '::1'];
const SCHEMES = /^(https?|socks(4a?|5h?)?):$/;

/** A URL's host, without the brackets of an IPv6 address. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

/** The cluster's `proxy-url`, else the environment's proxy by Go's rules. KubeConfig ignores the environment. */
export function proxyFor(cluster: Cluster, env = process.env): URL | undefined {
  if (cluster.proxyUrl) return parseProxy(cluster.proxyUrl, `the proxy-url of cluster "${cluster.name}"`);

  const read = (name: string): string => [env[name], env[name.toLowerCase()]].find(Boolean) ?? '';
  const server = new URL(cluster.server);
  const [variable, defaultPort] = server.protocol === 'http:' ? ['HTTP_PROXY', '80'] : ['HTTPS_PROXY', '443'];
  const [proxy, host] = [read(variable), hostOf(server)];
  const exceptions = [...NEVER_PROXIED, ...read('NO_PROXY').toLowerCase().split(',')];
  const direct =
    host === 'localhost' || exceptions.some((entry) => matches(entry.trim(), host, server.port || defaultPort));
  return proxy === '' || direct ? undefined : parseProxy(proxy.includes('://') ? proxy : `http://${proxy}`, variable);
}

/** The error leaves the URL out, as it may hold a password. */
function parseProxy(text: string, source: string): URL {
  if (URL.canParse(text) && SCHEMES.test(new URL(text).protocol)) return new URL(text);
  throw new Error(`${source} is not an http, https or socks5 URL`);
}

/** An entry of NO_PROXY is `*`, a range, or an address or a domain with an optional port. */
function matches(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, bracketed, plain, onlyPort] = /^(?:\[(.*)\]|([^:]*)):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== undefined && onlyPort !== port) return false;
  const pattern = bracketed ?? plain ?? entry;
  const [address, range] = [canonicalAddress(host), parseRange(pattern)];
  if (address) return range !== undefined && rangeContains(range, address);
  // With a leading dot, a domain matches only the names below it.
  const domain = pattern.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : domain !== '' && `.${host}`.endsWith(`.${domain}`);
}
