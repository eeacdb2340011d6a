// Whether a query for a Service's name gets as far as the kubernetes plugin, and if not, which line is in its way.
import { code, type Diagnostic } from '../diagnostic.js';
import type { Installation } from '../installation.js';
import type { Route } from '../route.js';
import type { Corefile } from '../server.js';
import type { Line } from '../syntax.js';
import { formatLine } from '../tokens.js';
import { displayName, fqdn, isInZone, isReverseZone, ROOT } from '../zones.js';
import type { Diagnosis } from './diagnosis.js';
import { isExposed } from './listening.js';
import { obstacle } from './obstacle.js';

/** A CoreDNS that has started, as pods query it. */
export interface RunningDns {
  readonly corefile: Corefile;
  readonly installation: Installation;
  readonly port: number;
  /** The route by which the query is answered in the end. */
  ask(name: string, type: string): Route;
  /** Whether an `acl` turns the name away from whatever address a pod's query may have. */
  refusesAllClients(name: string): boolean;
  /** Whether it is a Service's address, behind which there may be another cluster DNS. */
  isClusterIP(address: string): boolean;
}

export function serviceProbe(domain: string): string {
  return `some-service.some-namespace.svc.${domain}`;
}

/** The cluster's domain, unless the kubernetes plugin has only another that looks deliberate. */
export function servedDomain(dns: RunningDns, clusterDomain: string): string {
  const expected = fqdn(clusterDomain);
  if (reachesKubernetes(dns.ask(serviceProbe(expected), 'A'))) return expected;
  const zones = dns.corefile.servers
    .flatMap(({ plugins }) => plugins.kubernetes?.zones ?? [])
    .filter((zone) => !isReverseZone(zone));
  const isOther = (zone: string): boolean =>
    /^[\w.$%{}-]+$/.test(zone) && zone !== ROOT && !isInZone(zone, `svc.${expected}`);
  return zones.includes(expected) ? expected : (zones.find(isOther) ?? expected);
}

function reachesKubernetes({ handler, name }: Route): boolean {
  return handler.kind === 'kubernetes' && /^[^.]+\.[^.]+\.svc\.$/.test(name.slice(0, -handler.zone.length));
}

type Cause = Omit<Diagnosis, 'key'>;

export function lostServiceNames(dns: RunningDns, domain: string): Diagnosis | undefined {
  const route = dns.ask(serviceProbe(domain), 'A');
  const cause = reachesKubernetes(route) || isUndecided(route) ? undefined : causeOf(route, dns, domain);
  return cause && { ...cause, key: 'service names', message: `No Service name would resolve: ${cause.message}.` };
}

/** Another block may take the query, or the plugin that does has arguments that can't be read. */
function isUndecided({ handler, server, doubts }: Route): boolean {
  const isUnread = handler.kind === 'unknown' && server?.unknown.some(({ text }) => text === handler.plugin);
  return isUnread === true || doubts.some(({ about }) => about === 'view' || about === 'zone');
}

function causeOf(route: Route, dns: RunningDns, domain: string): Cause | undefined {
  const { handler, server, doubts } = route;
  const { servers } = dns.corefile;
  const kubernetes = server?.plugins.kubernetes;
  if (kubernetes?.zones.includes(domain)) {
    // This block is meant to answer, so an import or a plugin that can't be read changes nothing.
    const dependsOnClient = handler.kind === 'none' && handler.by === 'acl' && !dns.refusesAllClients(route.name);
    return { ...obstacle(route), level: dependsOnClient ? 'warning' : 'error' };
  }

  const isAllRead =
    doubts.every(({ about }) => about !== 'import' && about !== 'plugin') &&
    servers.every(({ unknown }) => unknown.every(({ text }) => text !== 'kubernetes'));
  const unlessUnread = (cause: Cause): Cause => (isAllRead ? cause : { ...cause, level: 'warning' });
  if (kubernetes) return unlessUnread({ ...wrongZones(kubernetes.directive, domain), level: 'error' });
  const hasPlugin = servers.some(({ plugins }) => plugins.kubernetes);
  if (!hasPlugin && !isAllRead) return undefined;
  if (!server) return unlessUnread(notListening(dns, domain));
  if (doubts.some(({ about }) => about === 'plugin')) return undefined;

  const zone = route.zone ?? ROOT;
  const add = `Add ${code(usualLine(domain))}`;
  const isHandedOn =
    handler.kind === 'forward' &&
    handler.forward.upstreams.some(({ server }) => server && dns.isClusterIP(server.address));
  if (hasPlugin) {
    return {
      level: isHandedOn || (zone === ROOT && !isAllRead) ? 'warning' : 'error',
      place: server.place,
      message: `the block for ${code(displayName(zone))} takes the cluster's names, and has no \`kubernetes\``,
      fix: `${add} to it${zone === ROOT ? '' : `, or name a zone that does not hold ${code(`svc.${displayName(domain)}`)}`}.`,
    };
  }
  // A block for the domain may hand it on by design, and a file that no pod is known to read may not be cluster DNS's.
  const { workload, service } = dns.installation;
  const mayBeMeant = isHandedOn || (zone !== ROOT && handler.kind !== 'none') || (!workload && !service);
  return {
    level: mayBeMeant ? 'warning' : 'error',
    place: server.place,
    message: 'there is no `kubernetes` plugin',
    fix: `${add}.`,
  };
}

function usualLine(domain: string): string {
  return `kubernetes ${displayName(domain)} in-addr.arpa ip6.arpa`;
}

function wrongZones({ name, args }: Line, domain: string): Diagnostic {
  const written = args.length === 0 ? 'names no zone' : `has ${code(formatLine(args))} for its zones`;
  return {
    place: name,
    message: `\`kubernetes\` ${written}, and not ${code(displayName(domain))}`,
    fix: `Write ${code(usualLine(domain))}.`,
  };
}

function notListening({ corefile, installation, port }: RunningDns, domain: string): Cause {
  const server = corefile.servers.find(({ plugins }) => plugins.kubernetes) ?? corefile.servers[0];
  if (!server) {
    const place = { file: corefile.path, line: 1 };
    return {
      level: 'error',
      place,
      message: 'the Corefile has no server block',
      fix: `Add a block \`.:${port}\` with ${code(usualLine(domain))}.`,
    };
  }
  const { bind, kubernetes } = server.plugins;
  if (bind && !isExposed(server)) {
    const level = installation.workload?.sidecarPorts.some(({ protocol }) => protocol === 'UDP') ? 'warning' : 'error';
    return {
      level,
      place: bind.place,
      message: '`bind` makes CoreDNS listen only inside its own pod',
      fix: 'Remove the line.',
    };
  }
  const served = server.zones.find(({ zone }) => isInZone(domain, zone));
  if (served && (served.port !== port || served.scheme !== 'dns')) {
    const listens = served.scheme === 'dns' ? `listens on port ${served.port}` : `speaks only ${served.scheme}`;
    const message = `the block ${listens}, and queries arrive as plain DNS on port ${port}`;
    return {
      level: 'errorIfFinal',
      place: served.key,
      message,
      fix: `Write \`${displayName(served.zone)}:${port} {\`, or change the DNS Service's \`targetPort\`.`,
    };
  }
  const level = kubernetes || installation.workload || installation.service ? 'error' : 'warning';
  const keys = code(formatLine([...new Set(server.zones.map(({ key }) => key))]));
  return {
    level,
    place: server.place,
    message: `no block serves ${code(displayName(domain))}; this one is for ${keys}`,
    fix: `Write \`.:${port} {\`.`,
  };
}
