// The kubelet's probes of the DNS pods need a plugin to answer them.
import type { HttpProbe } from '../../../resources/dns-workload.js';
import { code } from '../diagnostic.js';
import type { CorefileContext, Installation } from '../installation.js';
import type { Corefile } from '../server.js';
import { startOf } from '../start.js';
import { isServiceName } from '../values.js';
import type { Diagnosis } from './diagnosis.js';
import { isLoopback } from './listening.js';

const PLUGINS = new Map([
  ['/ready', { plugin: 'ready', usualPort: 8181 }],
  ['/health', { plugin: 'health', usualPort: 8080 }],
] as const);

export function probeDiagnoses(installation: Installation, context: CorefileContext): Diagnosis[] {
  const { corefile } = startOf(installation, context);
  const { container, sidecarPorts = [] } = installation.workload ?? {};
  if (!corefile || !container) return [];
  const probes = container.probes.filter(({ port }) => !sidecarPorts.some((other) => other.port === port));
  return [...PLUGINS].flatMap(([path, { plugin, usualPort }]) =>
    probes
      .filter((probe) => probe.path === path)
      .flatMap((probe) => unanswered(probe, plugin, usualPort, corefile) ?? []),
  );
}

function unanswered(
  probe: HttpProbe,
  plugin: 'ready' | 'health',
  usualPort: number,
  corefile: Corefile,
): Diagnosis | undefined {
  const { servers, path } = corefile;
  if (servers.some(({ unknown }) => unknown.some(({ text, isUnknown }) => text === plugin || isUnknown)))
    return undefined;
  const listeners = servers.flatMap(({ plugins }) => plugins[plugin] ?? []);
  const isReachable = (host: string): boolean => !isLoopback(host) || probe.host !== undefined;
  if (listeners.some(({ host, port }) => (Number(port) === probe.port || isServiceName(port)) && isReachable(host)))
    return undefined;

  const [listener] = listeners;
  const cause = listener
    ? `\`${plugin}\` has ${code(`${listener.host}:${listener.port}`)}`
    : `the Corefile has no \`${plugin}\``;
  const outcome =
    probe.kind === 'readinessProbe' ? 'no DNS pod would be ready' : 'the kubelet would keep restarting the DNS pods';
  const line = `\`${plugin}${probe.port === usualPort ? '' : ` :${probe.port}`}\``;
  return {
    key: `${probe.kind} ${probe.port}`,
    // An import that can't be read may have the plugin.
    level: corefile.unread.length > 0 ? 'warning' : 'errorIfFinal',
    place: listener?.place ??
      (servers.find(({ plugins }) => plugins.kubernetes) ?? servers[0])?.place ?? { file: path, line: 1 },
    message: `The ${probe.kind} asks for ${probe.path} on port ${probe.port}, but ${cause}, so ${outcome}.`,
    fix: `${listener ? `Write ${line}` : `Add a line ${line} to this block`}, or change the probe.`,
  };
}
