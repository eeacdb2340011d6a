// What the DNS container's command line says about its Corefile.
import { posix } from 'node:path';
import type { DnsContainer } from '../../resources/dns-workload.js';
import { isNodeCacheImage } from './image.js';

/** The value of a flag of Go's: `-name value` or `-name=value`, with one dash or two. */
export function flagOf({ args }: DnsContainer, name: string): string | undefined {
  const words = args.map((arg) => arg.replace(/^--/, '-'));
  const at = words.findLastIndex((word) => word === `-${name}` || word.startsWith(`-${name}=`));
  const word = words[at];
  return word === `-${name}` ? args[at + 1] : word?.slice(name.length + 2);
}

/** Where it may read its Corefile from, the likeliest first. The node-local cache makes its own from a template. */
export function corefilePaths(container: DnsContainer): string[] {
  const template = isNodeCacheImage(container.image)
    ? [flagOf(container, 'basecorefile') ?? '/etc/coredns/Corefile.base']
    : [];
  return [...template, flagOf(container, 'conf') ?? 'Corefile'].map((path) =>
    posix.resolve('/', container.workingDir, path),
  );
}

/** The port of zones that name none. Undefined if it comes from a variable. */
export function defaultPortOf(container: DnsContainer): number | undefined {
  const port = flagOf(container, 'dns.port') ?? flagOf(container, 'p') ?? '53';
  return /^\d+$/.test(port) ? Number(port) : undefined;
}
