// CoreDNS refuses the file, can't listen, or finds a loop and exits.
import { canonicalAddress } from '../../../dns/address.js';
import { isStockPlugin } from '../catalog.js';
import { code, type CorefileError, MissingFileError } from '../diagnostic.js';
import type { CorefileContext, Installation } from '../installation.js';
import type { Corefile, Server } from '../server.js';
import { type Start, startOf } from '../start.js';
import { misspeltPlugin, UnknownPluginError } from '../unknown-plugin.js';
import { NEWEST } from '../version.js';
import type { Volumes } from '../volumes.js';
import { displayName, fqdn, ROOT } from '../zones.js';
import type { Diagnosis } from './diagnosis.js';
import { follow, hostsOf, isLoopback } from './listening.js';

const LEVELS = { always: 'error', 'as is': 'errorIfFinal', maybe: 'warning' } as const;
const DELAY = 'Running pods keep their last Corefile, so DNS fails only as they are replaced.';

export function startDiagnoses(installation: Installation, context: CorefileContext): Diagnosis[] {
  const { corefile, refusal } = startOf(installation, context);
  return [
    ...(refusal ? [refused(refusal, installation)] : []),
    ...(corefile?.unknownWords ?? []).map((error) => refused({ error, holds: 'maybe' }, installation)),
    ...(corefile
      ? [
          ...misspeltPlugins(corefile, context),
          ...foreignAddresses(corefile, installation),
          ...loops(corefile, installation),
        ]
      : []),
  ];
}

function refused({ error, holds }: NonNullable<Start['refusal']>, { build, volumes }: Installation): Diagnosis {
  const version = holds === 'maybe' ? build.tag : build.version;
  const program = version ? `CoreDNS ${version}` : holds === 'maybe' ? 'A recent CoreDNS' : 'CoreDNS';
  const { written } = error.place;
  const cause =
    written === undefined ? error.message : `${error.message}, as ${code(written)} reads in the pods' environment`;
  return {
    key: error.message.replace(/line \d+/, ''),
    level: LEVELS[holds],
    place: error.place,
    message: `${program} ${holds === 'maybe' ? 'may' : 'would'} not start: ${cause}. ${DELAY}`,
    fix: holds === 'maybe' && error.isUnknownWord ? `${UNLESS_NEWER} ${error.fix}` : fixOf(error, volumes),
  };
}

const UNLESS_NEWER = `dnsguard knows CoreDNS up to ${NEWEST}. Keep the line if your release's manual has it. If not:`;

function fixOf(error: CorefileError, volumes: Volumes): string {
  if (error instanceof MissingFileError) return volumes.howToMount(error.path) ?? error.fix;
  return error instanceof UnknownPluginError ? `${error.fix} ${pluginHint(error.plugin)}` : error.fix;
}

function pluginHint(plugin: string): string {
  return `If your image has a plugin ${code(plugin)}, list it under \`clusterDns.extraPlugins\` in the policy.`;
}

const MOST_PLUGINS = 100;

/** A build that is not known may have any plugin, but hardly one whose name is a slip away from a stock one's. */
function misspeltPlugins({ servers }: Corefile, { policy }: CorefileContext): Diagnosis[] {
  const others = servers
    .flatMap(({ unknown }) => unknown)
    .filter(
      ({ text, isUnknown }) => !isUnknown && !isStockPlugin(text) && !policy.clusterDns.extraPlugins.includes(text),
    );
  return others.slice(0, MOST_PLUGINS).flatMap((place) => {
    const meant = misspeltPlugin(place.text);
    if (meant === undefined) return [];
    const cause = `${code(place.text)} is not a plugin of CoreDNS`;
    const fix = `Write ${code(meant)} in its place. ${pluginHint(place.text)}`;
    return {
      key: cause,
      level: 'warning',
      ruleset: 3,
      place,
      message: `CoreDNS may not start: ${cause}. ${DELAY}`,
      fix,
    };
  });
}

/** A Service's address is on no interface of a pod. */
function foreignAddresses({ servers }: Corefile, { service, workload }: Installation): Diagnosis[] {
  if (!service || workload?.hostNetwork !== false) return [];
  return servers.flatMap(({ plugins: { bind } }) => {
    const address = bind?.hosts.find((host) => service.clusterIPs.includes(canonicalAddress(host) ?? ''));
    if (!bind || address === undefined) return [];
    const message = `CoreDNS would not start: ${address} is the DNS Service's address, which its pods don't have.`;
    return { key: `bind ${address}`, level: 'errorIfFinal', place: bind.place, message, fix: 'Remove the line.' };
  });
}

const MOST_PROBED = 100;

/** The `loop` plugin asks its own server for a random name of its first zone, and exits if the query comes back. */
function loops(corefile: Corefile, installation: Installation): Diagnosis[] {
  const forwarding = corefile.servers.filter(({ plugins }) =>
    plugins.forward?.some(({ upstreams }) => upstreams.some(({ server }) => server)),
  );
  const found = forwarding.slice(0, MOST_PROBED).flatMap((server) => loopOf(server, corefile, installation) ?? []);
  return [...found, ...throughResolvConf(corefile, installation)];
}

function loopOf(server: Server, corefile: Corefile, installation: Installation): Diagnosis | undefined {
  const [first] = server.zones;
  if (!first) return undefined;
  const [host = ''] = hostsOf(server);
  const name = fqdn(`4242.2424.${first.zone === ROOT ? '' : first.zone}`);
  const reaches = (other: Server): boolean => hostsOf(other).includes(host);
  const clients = host === '' || isLoopback(host) ? ['127.0.0.1', '::1'] : [];
  const { routes, loops } = follow(corefile, installation, { name, type: 'HINFO', port: first.port, reaches, clients });
  const [{ handler, server: entered }] = routes;
  if (!loops || handler.kind !== 'forward' || entered !== server) return undefined;

  const zone = code(displayName(first.zone));
  const isCertain =
    loops === 'all' &&
    !server.unknown.some(({ text }) => text === 'bind') &&
    routes.every(({ doubts }) => doubts.every(({ about }) => about === 'import'));
  const exits = server.plugins.loop !== undefined && routes[0].rewrites.length === 0;
  const outcome = exits
    ? `The \`loop\` plugin ${isCertain ? 'would' : 'may'} find that and end CoreDNS.`
    : 'They go round until they time out.';
  return {
    key: `loop ${first.zone}`,
    level: exits && isCertain ? 'error' : 'warning',
    place: handler.place,
    message: `\`forward\` sends ${loops === 'all' ? 'the' : 'some'} queries for ${zone} back to this same server. ${outcome}`,
    fix: `Forward to ${installation.role === 'cache' ? 'the upstream Service, as in `forward . __PILLAR__CLUSTER__DNS__`' : 'another server, as in `forward . /etc/resolv.conf`'}.`,
  };
}

/** Only a warning, since the kubelet may give pods another address than the DNS Service's. */
function throughResolvConf({ servers }: Corefile, { workload, role }: Installation): Diagnosis[] {
  if (role !== 'cluster' || !workload?.usesClusterDns) return [];
  const forward = servers
    .flatMap(({ plugins }) => plugins.forward ?? [])
    .find(({ upstreams }) => upstreams.some(({ text }) => text === '/etc/resolv.conf'));
  if (!forward) return [];
  const message =
    "The DNS pods' dnsPolicy puts cluster DNS itself in their /etc/resolv.conf, so `forward` sends queries in a loop.";
  return [
    {
      key: 'loop resolv.conf',
      level: 'warning',
      place: forward.place,
      message,
      fix: 'Set `dnsPolicy: Default` on the pods.',
    },
  ];
}
