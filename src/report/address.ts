// `explain ADDRESS`.
import type { Context } from '../model/context.js';
import { type Answer, reverseLookup } from '../model/addresses/reverse-lookup.js';
import { formatRef, type ObjectRef, refOf } from '../meta/object.js';
import { fieldOf } from '../resources/endpoint-address.js';
import { type Holder, owningPods } from '../cache/cache.js';
import { auditRecord } from '../engine/audit.js';
import type { Finding } from '../engine/finding.js';
import { escapeText } from '../text/escape.js';

export interface Explanation {
  readonly address: string;
  readonly holders: readonly (ObjectRef & { readonly role: string })[];
  readonly answers: readonly Answer[];
  readonly findings: readonly Pick<Finding, 'rule' | 'kind' | 'namespace' | 'name' | 'message'>[];
  /** Kinds that the snapshot lacks, without which the answers may be incomplete. */
  readonly missing: readonly string[];
}

export function explainAddress(address: string, context: Context): Explanation {
  const { view } = context;
  const holders = view.holders(address);
  const objectOf = (holder: Holder) => (holder.kind === 'Listing' ? holder.source : holder);
  const findings = [...new Set(holders.map(objectOf))]
    .flatMap((record) => auditRecord(record, context).findings)
    .filter((finding) => finding.address === address);
  return {
    address,
    holders: holders.map((holder) => ({ ...refOf(objectOf(holder)), role: roleOf(holder, holders) })),
    answers: reverseLookup(address, context).map((answer) => ({
      ...answer,
      records: answer.records.map(({ name, source }) => ({ name, source: refOf(source) })),
    })),
    findings: findings.map((finding) => ({ rule: finding.rule, ...refOf(finding), message: finding.message })),
    missing: (['Pod', 'Service', 'EndpointSlice'] as const).filter((kind) => !view.knows(kind)),
  };
}

function roleOf(holder: Holder, all: readonly Holder[]): string {
  if (holder.kind === 'Node') return 'has it';
  if (holder.kind === 'Service') return 'has it as its cluster IP';
  if (holder.kind === 'Pod') {
    return holder.hostNetwork
      ? 'shares it with its Node'
      : owningPods(all).includes(holder)
        ? 'has it'
        : 'had it, and is being deleted';
  }
  const details = [fieldOf(holder), holder.hostname && `hostname ${holder.hostname}`, !holder.ready && 'not ready'];
  return `lists it (${details.filter(Boolean).join(', ')})`;
}

export function renderExplanation({ address, holders, answers, findings, missing }: Explanation): string {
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
    ...(differing.length > 0 ? differing : ['', 'kube-dns and older CoreDNS answer the same.']),
    ...findings.flatMap((finding) => ['', `${formatRef(finding)}:`, `  ${finding.message}`]),
    ...(missing.length > 0
      ? ['', `The snapshot has no ${missing.join(', ')} objects, so this may be incomplete.`]
      : []),
  ];
  return `${lines.map(escapeText).join('\n')}\n`;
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
