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

/** What is asked of a Corefile, and from where. */
export interface Trial {
  readonly corefile: Corefile;
  readonly installation: Installation;
  readonly port: number;
  /** The route by which the query is answered in the end. */
  ask(name: string, type: string): Route;
  /** Whether every client that there may be is among those that `ask` assumes. */
  readonly knowsClients: (name: string) => boolean;
}

const LOST = 'No Service name would resolve';

export function serviceProbe(domain: string): string {
  return `some-service.some-namespace.svc.${domain}`;
}

/** The cluster's domain, unless the kubernetes plugin has only another that looks deliberate. */
export function servedDomain(trial: Trial, clusterDomain: string): string {
  const expected = fqdn(clusterDomain);
  if (reachesKubernetes(trial.ask(serviceProbe(expected), 'A'))) return expected;
  const zones = trial.corefile.servers
    .flatMap(({ plugins }) => plugins.kubernetes?.zones ?? [])
    .filter((zone) => !isReverseZone(zone));
  const isOther = (zone: string): boolean =>
    /^[\w.$%{}-]+$/.test(zone) && !isInZone(expected, zone) && !isInZone(zone, expected);
  return zones.includes(expected) ? expected : (zones.find(isOther) ?? expected);
}

function reachesKubernetes({ handler, name }: Route): boolean {
  return handler.kind === 'kubernetes' && /^[^.]+\.[^.]+\.svc\.$/.test(name.slice(0, -handler.zone.length));
}

export function lostServiceNames(trial: Trial, domain: string): Diagnosis | undefined {
  const { corefile, installation } = trial;
  const route = trial.ask(serviceProbe(domain), 'A');
  const { handler, server, doubts } = route;
  if (reachesKubernetes(route)) return undefined;
  const found = (level: Diagnosis['level'], { place, message, fix }: Diagnostic): Diagnosis => ({
    key: 'service names',
    level,
    place,
    message: `${LOST}: ${message}.`,
    fix,
  });
  if (doubts.some(({ about }) => about === 'view' || about === 'zone')) return undefined;
  if (handler.kind === 'unknown' && server?.unknown.some(({ text }) => text === handler.plugin)) return undefined;

  const hasPlugin = corefile.servers.some(({ plugins }) => plugins.kubernetes);
  const isComplete =
    doubts.every(({ about }) => about === 'acl' || about === 'hosts file') &&
    corefile.servers.every(({ unknown }) => unknown.every(({ text }) => text !== 'kubernetes'));
  if (!server) {
    const problem = notListening(trial, domain);
    if (!isComplete && !hasPlugin) return undefined;
    return found(isComplete ? problem.level : 'warning', problem);
  }
  const { kubernetes } = server.plugins;
  if (kubernetes && !kubernetes.zones.includes(domain))
    return found(isComplete ? 'error' : 'warning', wrongZones(kubernetes.directive, domain));
  // A block that has the plugin is meant to answer, whatever else there may be that can't be read.
  if (kubernetes)
    return found(
      handler.kind === 'none' && handler.by === 'acl' && !trial.knowsClients(route.name) ? 'warning' : 'error',
      obstacle(route),
    );
  if (doubts.some(({ about }) => about === 'plugin')) return undefined;

  const zone = route.zone ?? ROOT;
  if (hasPlugin) {
    const message = `the block for ${code(displayName(zone))} takes the cluster's names, and has no \`kubernetes\``;
    const fix =
      zone === ROOT
        ? `Add ${code(usualLine(domain))} to it.`
        : `Name a zone that does not hold ${code(`svc.${displayName(domain)}`)}, or add ${code(usualLine(domain))} to the block.`;
    return found(isComplete || zone !== ROOT ? 'error' : 'warning', { place: server.place, message, fix });
  }
  if (!isComplete) return undefined;
  // A block for the domain may hand it to another server on purpose, and a file that no pod is known to read may be for one.
  const isDeliberate = (zone !== ROOT && handler.kind !== 'none') || (!installation.workload && !installation.service);
  return found(isDeliberate ? 'warning' : 'error', {
    place: server.place,
    message: 'there is no `kubernetes` plugin',
    fix: `Add ${code(usualLine(domain))}.`,
  });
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

function notListening({ corefile, installation, port }: Trial, domain: string): Diagnostic & Pick<Diagnosis, 'level'> {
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
      level: 'mendable',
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
