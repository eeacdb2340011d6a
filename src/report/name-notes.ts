// What else someone who asks about a name should know: waste, hazards, and what the answer takes for granted.
import { canonicalName } from '../dns/names.js';
import { formatRef } from '../meta/object.js';
import type { Context } from '../model/context.js';
import { clusterCorefile } from '../model/corefile/cluster.js';
import { routeQuery } from '../model/corefile/route.js';
import { findResolver } from '../model/setup/dns-service.js';
import { hasNamespace } from '../model/resolver/cluster-zone.js';
import { endpointsOf } from '../model/resolver/endpoints.js';
import type { Resolution } from '../model/resolver/resolve.js';
import { dotsIn } from '../model/resolver/search-list.js';
import { namesakesOf } from '../model/resolver/suggestions.js';
import { traceQuery } from '../model/traffic/query.js';
import { hasPublicSuffix } from '../dns/public-suffixes.js';
import { namespaces } from '../resources/core/namespace.js';
import { pods } from '../resources/core/pod.js';
import { services } from '../resources/core/service.js';
import { counted, listed } from '../text/phrases.js';
import type { Origin } from './origin.js';

export function notesOn(resolution: Resolution, origin: Origin, context: Context): string[] {
  const usesClusterDns = resolution.lookup.server === 'cluster' && resolution.lookup.steps.length > 0;
  const { namespace } = origin.pod;
  const isAbsent = context.cache.knows(namespaces) && !hasNamespace(namespace, context);
  return [
    ...(isAbsent ? [`There is no namespace ${namespace}. This is what a pod would get if there were.`] : []),
    ...onAnswer(resolution, context),
    ...onOutsideName(resolution, context),
    ...onResolvConf(resolution),
    ...(usesClusterDns ? [...onNetwork(resolution, origin, context), ...onClusterDns(resolution, context)] : []),
  ];
}

function* onAnswer({ lookup }: Resolution, context: Context): Iterable<string> {
  const reply = lookup.steps.at(-1)?.reply;
  if (reply?.outcome !== 'answer' || typeof reply.source === 'string' || reply.source.kind !== 'Service') return;
  const { namespace, name } = reply.source;
  const service = context.cache.get(services, namespace, name);
  if (hasPublicSuffix(lookup.name) && !reply.redirects)
    yield `${lookup.name} looks like a public name, but through the search list ${formatRef(reply.source)} answers for it.`;
  if (
    service &&
    context.cache.knows(pods) &&
    service.selector &&
    !endpointsOf(context, service).some((one) => one.ready)
  )
    yield `${formatRef(service)} has no ready endpoint, so connections to it will fail.`;
}

function* onOutsideName({ resolves, lookup: { name, steps } }: Resolution, context: Context): Iterable<string> {
  if (resolves !== null) return;
  const wasted = steps.findIndex(({ query }) => query === canonicalName(name));
  if (wasted > 0 && dotsIn(name) > 0)
    yield `The search list costs ${counted(wasted, 'wasted look-up')} first, each an A and an AAAA query. A final dot ("${name}.") avoids that, and so does ndots:${dotsIn(name)} in dnsConfig.`;
  const [service = '', namespace = '', ...more] = canonicalName(name).split('.');
  if (more.length > 0 || namespace === '' || hasPublicSuffix(name) || hasNamespace(namespace, context)) return;
  const namesakes = namesakesOf(service, context.cache).map(formatRef);
  const instead = namesakes.length > 0 ? `, but there is ${listed(namesakes)}` : '';
  yield `If you meant a Service: there is no namespace ${namespace}${instead}.`;
}

function* onResolvConf({ resolves, lookup: { conf, steps, pod } }: Resolution): Iterable<string> {
  const { base, nameservers, dropped } = conf;
  if (steps.length === 0) return;
  const lost = [...dropped.nameservers, ...dropped.searches];
  if (lost.length > 0) yield `The kubelet's limits drop ${listed(lost)} from resolv.conf.`;
  if (base === 'cluster' && nameservers.length > 1 && resolves === true)
    yield `musl (as in Alpine) asks all nameservers at once and takes the first reply, so ${listed(nameservers.slice(1))} can make the name fail at random.`;
  if (base === 'node')
    yield `The pod gets the Node's resolv.conf${pod.hostNetwork ? ' and /etc/hosts' : ''}, which dnsguard can't read.`;
  if (base === 'cluster' && resolves !== true)
    yield "The kubelet adds the Node's own search domains, which dnsguard can't see. Each costs one more look-up.";
}

function* onNetwork({ cause, lookup }: Resolution, { ref, pod }: Origin, context: Context): Iterable<string> {
  if (cause?.is === 'blocked') {
    if (ref.kind === 'Namespace')
      yield 'That holds for a pod without labels. Other policies may let a particular pod through: name it in --from.';
    return;
  }
  const query = lookup.steps.at(-1)?.query ?? '';
  const [udp, tcp] = [traceQuery(pod, query, context), traceQuery(pod, query, context, 'TCP')];
  if (udp.outcome === 'unknown') yield udp.message;
  else if (tcp.outcome === 'dropped') yield `A large answer needs TCP. ${tcp.message}`;
}

function* onClusterDns({ lookup }: Resolution, context: Context): Iterable<string> {
  const dnsService = findResolver(context);
  if (dnsService?.selector && context.cache.knows(pods) && !endpointsOf(context, dnsService).some((one) => one.ready))
    yield `${formatRef(dnsService)} has no ready endpoint. Until it has, every query fails.`;
  const running = clusterCorefile(context);
  if (!running) {
    yield 'No Corefile was found, so the usual one is assumed.';
    return;
  }
  const route = (name: string) => routeQuery(running.corefile, { name, type: 'A', port: running.port });
  const { clusterDomain } = context.policy;
  if (route(`kubernetes.default.svc.${clusterDomain}`).handler.kind !== 'kubernetes')
    yield `The Corefile doesn't serve ${clusterDomain} from the cluster. If the cluster has another domain, set clusterDomain in the policy.`;
  const routes = lookup.steps.map(({ query }) => route(query));
  if (routes[0]?.server?.plugins.autopath)
    yield 'With autopath, CoreDNS walks the search list itself, so the pod sends only the first query.';
  if (routes.some(({ handler }) => handler.kind === 'kubernetes' && handler.options.hasSelector))
    yield "The Corefile's label selectors may hide Services that are shown here.";
  const doubts = routes
    .flatMap((one) => one.doubts)
    .map(({ about, place }) => `the ${about} on line ${place.line} of ${place.file}`);
  if (doubts.length > 0) yield `dnsguard can't follow ${listed([...new Set(doubts)])}, which may change the outcome.`;
}
