// The cluster's domain: the policy's, else that of kubeadm's kubelet configuration, else the stored Corefile's.
import { isDnsLabel, serviceName } from '../../dns/names.js';
import type { Policy } from '../../policy/policy.js';
import { pinnedRuleset } from '../../policy/rulesets.js';
import { KUBELET_CONFIG } from '../../policy/scopes.js';
import { dnsConfigMaps } from '../../resources/core/dns-config-map.js';
import { kubeletConfigs } from '../../resources/core/kubelet-config.js';
import type { Context } from '../context.js';
import { clusterCorefile } from '../corefile/cluster.js';
import { routeQuery } from '../corefile/route.js';
import { optionOf } from '../corefile/syntax.js';
import { textsOf } from '../corefile/tokens.js';
import { displayName, fqdn, isReverseZone } from '../corefile/zones.js';
import { memoizeOn } from '../memoize.js';

export interface FoundDomain {
  readonly domain: string;
  readonly source: 'policy' | 'kubeadm' | 'Corefile' | 'default';
}

export const domainInputs = [kubeletConfigs, dnsConfigMaps] as const;

export const domainOf = memoizeOn((context: Context): FoundDomain => {
  const { policy, cache } = context;
  if (policy.index.namesDomain) return { domain: policy.clusterDomain, source: 'policy' };
  const ofKubelets = asDomain(
    cache.get(kubeletConfigs, KUBELET_CONFIG.namespace, KUBELET_CONFIG.name)?.clusterDomain ?? '',
  );
  if (ofKubelets !== undefined) return { domain: ofKubelets, source: 'kubeadm' };
  const served = servedDomains(context);
  const domain = served.find((one) => one === policy.clusterDomain) ?? served[0];
  return domain === undefined ? { domain: policy.clusterDomain, source: 'default' } : { domain, source: 'Corefile' };
});

/** Whether the found domain may be a slip of the Corefile's, or is one that the pinned ruleset doesn't read. */
export function isDomainInDoubt(context: Context): boolean {
  const { domain, source } = domainOf(context);
  // Ruleset 3 is the first to read the kubelets' configuration.
  return domain !== context.policy.clusterDomain && (source === 'Corefile' || pinnedRuleset(context.policy) < 3);
}

/** Installers' placeholders have capitals, underscores or braces. */
function asDomain(written: string): string | undefined {
  const domain = written.replace(/\.$/, '');
  return domain.split('.').every(isDnsLabel) ? domain : undefined;
}

const MOST_ZONES = 100;

function servedDomains(context: Context): string[] {
  const running = clusterCorefile(context);
  if (!running) return [];
  const { corefile, port } = running;
  const written = corefile.servers.flatMap(({ plugins: { kubernetes }, zones }) => {
    if (!kubernetes) return [];
    const { directive } = kubernetes;
    const others = textsOf(optionOf(directive, 'multicluster')?.args ?? []);
    const own = directive.args.length > 0 ? textsOf(directive.args) : zones.map(({ zone }) => zone);
    return own.filter((zone) => !others.includes(zone));
  });
  const usual = context.policy.clusterDomain;
  // What keeps the usual domain from its plugin is a fault of the Corefile, and makes no other domain the cluster's.
  if (written.some((zone) => fqdn(zone) === fqdn(usual))) return [usual];
  return written.slice(0, MOST_ZONES).flatMap((zone) => {
    const domain = asDomain(zone);
    if (domain === undefined || isReverseZone(fqdn(domain)) || /(^|\.)svc\./.test(domain)) return [];
    const { handler } = routeQuery(corefile, { name: serviceName('kubernetes', 'default', domain), type: 'A', port });
    return handler.kind === 'kubernetes' && displayName(handler.zone) === domain ? domain : [];
  });
}

/** Results are kept by context and by policy, so each of them gets one copy. */
const lastCopyOf = memoizeOn((): { policy?: Policy } => ({}));
const contextsOf = memoizeOn(() => new Map<string, Context>());

/** The context, with that domain in its policy. It is the same object unless the domain is another. */
export function inDomain(context: Context, domain = domainOf(context).domain): Context {
  if (domain === context.policy.clusterDomain) return context;
  const last = lastCopyOf(context.policy);
  if (last.policy?.clusterDomain !== domain) last.policy = { ...context.policy, clusterDomain: domain };
  const known = contextsOf(context);
  const copy = known.get(domain) ?? { ...context, policy: last.policy };
  known.set(domain, copy);
  return copy;
}
