import type { Cache } from '../../cache/cache.js';
import { Overlay } from '../../cache/overlay.js';
import { isSameObject } from '../../meta/object.js';
import type { Context } from '../../model/context.js';
import {
  conventionalAddresses,
  DNS_PORT,
  dnsWorkloads,
  findResolver,
  isResolver,
  resolverAddresses,
  selectsWorkload,
} from '../../model/setup/dns-service.js';
import { podsOf } from '../../model/pods.js';
import { dnsServices } from '../../resources/core/dns-service.js';
import { pods } from '../../resources/core/pod.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { dnsDaemonSets, dnsDeployments, type DnsWorkloads } from '../../resources/dns-workload.js';
import type { NamedPort } from '../../resources/pod-template.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

type Inputs = typeof services | typeof pods | DnsWorkloads;

export const dnsServiceBroken = defineRule({
  id: 'dns-service-broken',
  ruleset: 2,
  docs: {
    summary: "The DNS Service would not bring pods' queries to the DNS pods.",
    why:
      "A UDP port whose named `targetPort` is the pods' TCP port gets no endpoints, which is an error. These are warnings: " +
      'no TCP port, which large answers need; deleting the Service; and creating it on another address than the one that ' +
      'it had, or than the tenth of the Service range. Pods keep the old address in their resolv.conf.',
    fix: "Give UDP and TCP each a port 53 and a target of their own protocol, and set `clusterIP` to the kubelets' `clusterDNS`.",
  },
  subjects: [dnsServices],
  operations: [...WRITES_AND_AUDIT, 'DELETE'],
  inputs: { required: [], optional: [services, pods, dnsDeployments, dnsDaemonSets] },
  check({ record, operation }, context) {
    if (!isResolver(record, context.policy)) return [];
    if (operation === 'DELETE') return deleted(record, context);
    const created = operation === 'CREATE' ? [...movedAddress(record, context), ...missesThePods(record, context)] : [];
    return [...wrongTargets(record, context), ...noTcp(record), ...created];
  },
});

/** The ports of each pod that the Service selects, or will once a workload has made it. */
function selectedPorts(service: ServiceRecord, context: Context<Inputs>): (readonly NamedPort[])[] {
  const templates = dnsWorkloads(context).filter((workload) => selectsWorkload(service, workload));
  return [
    ...podsOf(service, context.cache).map(({ namedPorts }) => namedPorts),
    ...templates.map(({ container, sidecarPorts }) => [...(container?.ports ?? []), ...sidecarPorts]),
  ];
}

function wrongTargets(service: ServiceRecord, context: Context<Inputs>): Violation[] {
  const named = service.ports
    .map((port, index) => ({ ...port, index }))
    .filter(({ port, targetPort }) => port === DNS_PORT && typeof targetPort === 'string');
  const offered = named.length > 0 ? selectedPorts(service, context) : [];
  if (offered.length === 0) return [];
  const all = offered.flat();
  const isStale = context.cache.whyUnknown(pods) === 'stale';
  return named.slice(0, 2).flatMap(({ protocol, targetPort, index }): Violation[] => {
    const ofThatName = all.filter(({ name }) => name === targetPort);
    if (ofThatName.some((port) => port.protocol === protocol)) return [];
    const [other] = ofThatName;
    const right = all.find(
      (port) => port.protocol === protocol && (port.port === (other?.port ?? DNS_PORT) || protocol === 'UDP'),
    );
    const cause = other
      ? `\`${targetPort}\` is the DNS pods' ${other.protocol} port`
      : `The DNS pods have no port \`${targetPort}\``;
    return [
      {
        key: `${protocol} target`,
        severity: protocol !== 'UDP' ? 'warning' : !other ? 'errorIfFinal' : isStale ? 'warning' : 'error',
        field: ['spec', 'ports', index, 'targetPort'],
        message: `${cause}, so ${protocol} port 53 gets no endpoints and no query over ${protocol} is answered.`,
        fix: `Write \`targetPort: ${right?.name ? right.name : (right?.port ?? DNS_PORT)}\`.`,
      },
    ];
  });
}

function noTcp({ ports }: ServiceRecord): Violation[] {
  const protocols = ports.filter(({ port }) => port === DNS_PORT).map(({ protocol }) => protocol);
  if (!protocols.includes('UDP') || protocols.includes('TCP')) return [];
  const message = 'The DNS Service has no TCP port 53, so an answer that is too large for UDP never arrives.';
  return [
    {
      key: 'no TCP',
      severity: 'warning',
      field: ['spec', 'ports'],
      message,
      fix: 'Add {name: dns-tcp, port: 53, protocol: TCP}.',
    },
  ];
}

function deleted(service: ServiceRecord, context: Context<Inputs>): Violation[] {
  const resolver = findResolver(context);
  if (resolver && !isSameObject(resolver, service)) return [];
  const [address] = service.clusterIPs;
  return [
    {
      key: 'deleted',
      severity: 'warning',
      field: ['metadata', 'name'],
      message: 'This is the DNS Service. Without it, no pod can look up any name.',
      fix: `Create it again at once${address === undefined ? '' : `, with \`clusterIP: ${address}\``}.`,
    },
  ];
}

function movedAddress(service: ServiceRecord, context: Context<Inputs>): Violation[] {
  const { namespace, name } = service;
  const without = {
    ...context,
    cache: new Overlay(context.cache as Cache).set({ resource: services, namespace, name }),
  };
  // Beside the DNS Service, another that selects its pods may have any address.
  const isBeside = service.name === 'kube-dns-upstream' || (service.name !== 'kube-dns' && findResolver(without));
  if (isBeside || !context.cache.knows(services)) return [];
  const lastSeen = resolverAddresses(without);
  const expected = lastSeen.length > 0 ? lastSeen : conventionalAddresses(context, service.name);
  const [address] = expected;
  if (address === undefined || service.clusterIPs.some((own) => expected.includes(own))) return [];
  const gets = service.clusterIPs[0] ?? 'an address at random';
  return [
    {
      key: 'address',
      severity: 'warning',
      field: ['spec', 'clusterIP'],
      address,
      message: `Pods ${lastSeen.length > 0 ? '' : 'usually '}send their queries to ${address}, and this DNS Service gets ${gets}.`,
      fix: `Set \`clusterIP: ${address}\`, or whatever the kubelets have as \`clusterDNS\`.`,
    },
  ];
}

/** A new cluster's Service may come before its pods, so a new one is wrong only if there are DNS pods for it to miss. */
function missesThePods(service: ServiceRecord, context: Context<Inputs>): Violation[] {
  const { cache } = context;
  // Once the Service is stored, dns-service-hijack reports it.
  if (
    !service.selector ||
    cache.get(services, service.namespace, service.name) ||
    selectedPorts(service, context).length > 0
  )
    return [];
  const serving = [...cache.list(pods, service.namespace)].find(
    ({ namedPorts, hostNetwork }) =>
      !hostNetwork && namedPorts.some(({ port, protocol }) => port === DNS_PORT && protocol === 'UDP'),
  );
  if (!serving) return [];
  const message = `The DNS Service selects no pod, so no look-up is answered. Pod ${serving.name} serves DNS, and has other labels.`;
  return [
    {
      key: 'selector',
      severity: 'warning',
      field: ['spec', 'selector'],
      message,
      fix: 'Select the DNS pods, or start the new ones first.',
    },
  ];
}
