// `explain ADDRESS`.
import { auditRecord } from '../engine/audit.js';
import type { Finding } from '../engine/finding.js';
import { formatField } from '../meta/field-path.js';
import { formatRef, keyOf, type ObjectRef, refOf } from '../meta/object.js';
import { ADDRESS_INPUTS, entriesFor, holdersOf, podsOwning } from '../model/addresses/holders.js';
import { type Answer, reverseLookup } from '../model/addresses/reverse-lookup.js';
import type { Context } from '../model/context.js';
import { parseFullServiceName } from '../model/resolver/service-name.js';
import type { NodeRecord } from '../resources/core/node.js';
import { type PodRecord, pods } from '../resources/core/pod.js';
import { type ServiceRecord, services } from '../resources/core/service.js';
import { endpointSlices } from '../resources/discovery/endpoint-slice.js';
import { type EndpointAddress, fieldOf } from '../resources/endpoint-address.js';
import { escapeText } from '../text/escape.js';

export interface Explanation {
  readonly address: string;
  readonly holders: readonly (ObjectRef & { readonly role: string })[];
  readonly answers: readonly Answer[];
  /** The Services that each give the address a reverse name, where there are several. */
  readonly sharedBy: readonly ObjectRef[];
  readonly findings: readonly Pick<Finding, 'rule' | 'kind' | 'namespace' | 'name' | 'message'>[];
  /** Kinds that the snapshot lacks or the user may not list, without which the answers may be incomplete. */
  readonly missing: readonly string[];
}

export function explainAddress(address: string, context: Context): Explanation {
  const { cache } = context;
  const holders = holdersOf(address, cache);
  const entries = entriesFor(address, cache);
  const findings = [...new Set([...holders, ...entries.map(({ source }) => source)])]
    .flatMap((record) =>
      ADDRESS_INPUTS.filter(({ id }) => id === record.kind).map((resource) => auditRecord(resource, record, context)),
    )
    .flatMap((result) => result.findings)
    .filter((finding) => finding.address === address);
  const answers = reverseLookup(address, context);
  return {
    address,
    holders: [
      ...holders.map((holder) => ({ ...refOf(holder), role: roleOf(holder, podsOwning(address, cache)) })),
      ...entries.map((entry) => ({ ...refOf(entry.source), role: describeEntry(entry) })),
    ],
    answers: answers.map((answer) => ({
      ...answer,
      records: answer.records.map(({ name, source }) => ({ name, source: refOf(source) })),
    })),
    sharedBy: servicesBehind(answers[0], context.policy.clusterDomain),
    findings: findings.map((finding) => ({ rule: finding.rule, ...refOf(finding), message: finding.message })),
    missing: [pods, services, endpointSlices].filter((resource) => !cache.knows(resource)).map(({ id }) => id),
  };
}

function servicesBehind(answer: Answer | undefined, clusterDomain: string): ObjectRef[] {
  const refs = (answer?.returns === 'all' ? answer.records : []).flatMap(({ name }) => {
    const parts = parseFullServiceName(name, clusterDomain);
    return parts ? { kind: 'Service', namespace: parts.namespace, name: parts.service } : [];
  });
  const distinct = [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()];
  return distinct.length > 1 ? distinct : [];
}

function roleOf(holder: PodRecord | NodeRecord | ServiceRecord, owners: readonly PodRecord[]): string {
  if (holder.kind === 'Node') return 'has it';
  if (holder.kind === 'Service') return 'has it as its cluster IP';
  if (holder.hostNetwork) return 'shares it with its Node';
  return owners.includes(holder) ? 'has it' : 'had it, and is being deleted';
}

function describeEntry(entry: EndpointAddress): string {
  const details = [
    formatField(fieldOf(entry)),
    entry.hostname && `hostname ${entry.hostname}`,
    !entry.at.ready && 'not ready',
  ];
  return `lists it (${details.filter(Boolean).join(', ')})`;
}

export function renderExplanation(explanation: Explanation): string {
  const { address, holders, answers, findings, missing } = explanation;
  const [current = [], ...others] = answers.map(describeAnswer);
  const servers = answers.map(({ server }) => server);
  const differing = others.flatMap((lines, index) =>
    lines.join() === current.join() ? [] : ['', `${servers[index + 1] ?? ''} answers differently:`, ...lines],
  );
  const lines = [
    address,
    ...(holders.length > 0
      ? holders.map((holder) => `  ${formatRef(holder)} ${holder.role}`)
      : ['  No object has or lists it.']),
    '',
    'CoreDNS answers:',
    ...current,
    ...describeSharing(explanation),
    ...(differing.length > 0 ? differing : ['', 'kube-dns and older CoreDNS answer the same.']),
    ...findings.flatMap((finding) => ['', `${formatRef(finding)}:`, `  ${finding.message}`]),
    ...(missing.length > 0
      ? ['', `dnsguard saw no ${missing.join(', ')} objects, or not all of them, so this may be incomplete.`]
      : []),
  ];
  return `${lines.map(escapeText).join('\n')}\n`;
}

function describeSharing({ holders, sharedBy }: Explanation): string[] {
  if (sharedBy.length === 0) return [];
  const owner = holders.find(({ role }) => role === 'has it');
  return [
    '',
    `${sharedBy.length} Services each give ${owner ? formatRef(owner) : 'it'} a reverse name:`,
    ...sharedBy.map((service) => `  ${formatRef(service)}`),
    'A program that reads only the first name may get any of them, so a certificate or an allow list needs them all.',
  ];
}

function describeAnswer({ returns, records }: Answer): string[] {
  if (records.length === 0) return ['  no name'];
  const heading = {
    all: [],
    one: ['  just one of:'],
    nothing: ['  nothing at all, because one of these names is invalid:'],
  };
  return [...heading[returns], ...records.map(({ name, source }) => `  ${name}  from ${formatRef(source)}`)];
}
