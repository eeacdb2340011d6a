import { memoize } from '../memoize.js';
import { type CorefileContext, installations } from './installation.js';
import type { Corefile } from './server.js';
import { startOf } from './start.js';
import type { Version } from './version.js';

export interface ClusterCorefile {
  readonly corefile: Corefile;
  /** The port that the DNS Service sends queries to. */
  readonly port: number;
  /** What the image's tag or the policy says, if either does. */
  readonly version: Version | undefined;
}

/** What cluster DNS runs. Undefined if its Corefile is not in hand, or would not start. */
export const clusterCorefile = memoize((context: CorefileContext): ClusterCorefile | undefined => {
  const installation = installations(context).find(({ role, isAssumed }) => role === 'cluster' && !isAssumed);
  const corefile = installation && startOf(installation, context).corefile;
  return corefile && { corefile, port: installation.port ?? likelyPort(corefile), version: installation.build.tag };
});

/** Where nothing says which port queries arrive on: 53 if the Corefile listens there, or else that of `kubernetes`. */
export function likelyPort({ servers }: Corefile): number {
  const ports = servers
    .filter(({ plugins }) => plugins.kubernetes)
    .flatMap(({ zones }) => zones.filter(({ scheme }) => scheme === 'dns').map(({ port }) => port));
  return ports.includes(53) ? 53 : (ports[0] ?? 53);
}
