// The names that workloads give their pods under a Service, and why a wanted one is not among them.
import { pods } from '../../resources/core/pod.js';
import type { ServiceRecord } from '../../resources/core/service.js';
import { statefulSets } from '../../resources/apps/stateful-set.js';
import type { WorkloadRecord } from '../../resources/workload.js';
import { workloads } from '../../resources/workloads.js';
import type { ObjectRef } from '../../meta/object.js';
import type { Context } from '../context.js';
import { selectsTemplate } from '../workloads.js';
import { type endpointInputs, endpointsByLabel } from './endpoints.js';

type MembersContext = Context<(typeof endpointInputs)[number] | (typeof workloads)[number]>;

export type MemberCause = { readonly service: ServiceRecord; readonly member: string } & (
  | { readonly is: 'member-unready' | 'member-unknown' }
  | {
      readonly is: 'member-pending' | 'member-unselected' | 'member-elsewhere' | 'member-never-made';
      readonly workload: WorkloadRecord;
    }
  | { readonly is: 'member-unnamed'; readonly pod: ObjectRef }
);

/** Of the workloads of one kind under a Service. A StatefulSet is found by its name, however many there are. */
const MAX_COMPARED = 100;

/** `db-2` is pod 2 of `db`. */
export function splitOrdinal(hostname: string): { name: string; ordinal: number } | undefined {
  const [, name, ordinal] = /^(.+)-(0|[1-9]\d{0,8})$/.exec(hostname) ?? [];
  return name === undefined ? undefined : { name, ordinal: Number(ordinal) };
}

/** The StatefulSet that would have a pod of this name. */
export function statefulSetOf(
  hostname: string,
  namespace: string,
  { cache }: Context<typeof statefulSets>,
): WorkloadRecord | undefined {
  const name = splitOrdinal(hostname)?.name;
  return name === undefined ? undefined : cache.get(statefulSets, namespace, name);
}

export function whyNoMember(service: ServiceRecord, member: string, context: MembersContext): MemberCause {
  const isListed = endpointsByLabel(context, service).has(member);
  return isListed ? { service, member, is: 'member-unready' } : expectedMember(service, member, context);
}

/** What the workloads make of a member, whatever the endpoints say for now. */
export function expectedMember(service: ServiceRecord, member: string, context: MembersContext): MemberCause {
  const { cache } = context;
  const about = { service, member };
  const key = `${service.namespace}/${service.name}`;
  const under = workloads.flatMap((resource): readonly WorkloadRecord[] =>
    cache.byIndex(resource, 'subdomain', key).slice(0, MAX_COMPARED),
  );
  const workload = statefulSetOf(member, service.namespace, context) ?? under.find((one) => mayName(one, member));
  if (workload) return { ...about, workload, is: fateOf(member, workload, service) };

  const pod = cache.get(pods, service.namespace, member);
  if (pod && (pod.hostname !== member || pod.subdomain !== service.name))
    return { ...about, is: 'member-unnamed', pod };
  // An operator may yet make the pod, unless StatefulSets are what the Service is for.
  const sibling = pod || /^[0-9a-f]*(-[0-9a-f]*){3,}$/.test(member) ? undefined : under.find(isStatefulSet);
  return sibling ? { ...about, is: 'member-never-made', workload: sibling } : { ...about, is: 'member-unknown' };
}

function isStatefulSet({ kind }: WorkloadRecord): boolean {
  return kind === 'StatefulSet';
}

function mayName(workload: WorkloadRecord, member: string): boolean {
  if (isStatefulSet(workload)) return false;
  return workload.ordinals ? member.startsWith(`${workload.name}-`) : workload.template.hostname === member;
}

function fateOf(member: string, workload: WorkloadRecord, service: ServiceRecord) {
  if (workload.template.subdomain !== service.name) return 'member-elsewhere';
  if (service.selector && !selectsTemplate(service, workload)) return 'member-unselected';
  const { start = 0, count } = workload.ordinals ?? {};
  const ordinal = splitOrdinal(member)?.ordinal ?? start;
  // With no replicas it is only paused.
  return ordinal < start || (count && ordinal >= start + count) ? 'member-never-made' : 'member-pending';
}
