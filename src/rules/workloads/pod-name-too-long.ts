import { fullHostname } from '../../model/resolver/kubelet.js';
import { asWorkload } from '../../model/workloads.js';
import type { WorkloadRecord } from '../../resources/workload.js';
import { counted } from '../../text/phrases.js';
import { podSources } from '../../resources/workloads.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

/** A label's 63 characters, less a hyphen and the hash of the revision. */
const MAX_STATEFUL_SET_NAME = 52;
/** What Linux allows a host's name. */
const MAX_FQDN = 64;
/** A template's hash is a 32-bit number in decimal: 10 digits three times in four, and under 8 once in 400 times. */
const HASH_LENGTH = { usual: 10, short: 8 };

export const podNameTooLong = defineRule({
  id: 'pod-name-too-long',
  ruleset: 2,
  docs: {
    summary: "A workload's pods can't start, because a name that is made for them is too long.",
    why:
      'The API server accepts the workload, and its pods then fail. A StatefulSet puts its name and an 11-character ' +
      'suffix into a label of each pod, so its name may have 52 characters. With `setHostnameAsFQDN`, the kubelet ' +
      'refuses a pod whose `HOSTNAME.SUBDOMAIN.NAMESPACE.svc.DOMAIN` has more than 64. Both are errors. It is a ' +
      "warning where the length of a Deployment's hash decides.",
    fix: 'Shorten the name, or remove `setHostnameAsFQDN`.',
  },
  subjects: podSources,
  operations: WRITES_AND_AUDIT,
  inputs: { required: [] },
  check({ record }, { policy }) {
    const workload = asWorkload(record);
    if (!workload) return [];
    const { name, namespace, template } = workload;
    // In a file, a variable may stand for a part of a name, whose length is then unknown.
    if (/[${]/.test([name, namespace, template.hostname, template.subdomain].join())) return [];
    return [...ofName(workload), ...ofFullHostname(workload, policy.clusterDomain)];
  },
});

function ofName({ kind, name }: WorkloadRecord): Violation[] {
  if (kind !== 'StatefulSet' || name.length <= MAX_STATEFUL_SET_NAME) return [];
  return [
    {
      key: 'name',
      severity: 'error',
      field: ['metadata', 'name'],
      message: `This name has ${name.length} characters. With a revision's hash it overruns the 63 of the pods' controller-revision-hash label, and the pods can't be created.`,
      fix: `Use a name of at most ${MAX_STATEFUL_SET_NAME} characters.`,
    },
  ];
}

function ofFullHostname(workload: WorkloadRecord, clusterDomain: string): Violation[] {
  const { dns, hostNetwork, subdomain, field } = workload.template;
  // A pod on the host's network keeps the Node's name.
  if (!dns.setHostnameAsFQDN || hostNetwork) return [];
  const nameWith = (hashLength: number): string =>
    fullHostname(
      { namespace: workload.namespace, subdomain, hostname: longestHostname(workload, hashLength) },
      clusterDomain,
    ) ?? '';
  const name = nameWith(HASH_LENGTH.usual);
  if (name.length <= MAX_FQDN) return [];
  const isCertain = nameWith(HASH_LENGTH.short).length > MAX_FQDN;
  return [
    {
      key: 'fqdn',
      degree: name.length,
      severity: isCertain ? 'error' : 'warning',
      field: [...field, 'setHostnameAsFQDN'],
      message: `A pod's full name, ${name}, has ${name.length} characters${isCertain ? '' : ' in most revisions'}. The kubelet starts no pod whose host name has more than ${MAX_FQDN}.`,
      fix: `Shorten the names in it by ${counted(name.length - MAX_FQDN, 'character')}, or remove setHostnameAsFQDN.`,
    },
  ];
}

/** An `x` stands for each character that a controller will choose. */
function longestHostname({ kind, name, template, ordinals }: WorkloadRecord, hashLength: number): string {
  // A CronJob names its Jobs by the minutes since 1970.
  const owner = kind === 'CronJob' ? `${name}-xxxxxxxx` : name;
  if (ordinals) return `${owner}-${ordinals.start + Math.max((ordinals.count ?? 1) - 1, 0)}`;
  if (template.hostname !== undefined) return template.hostname;
  if (kind === 'Pod') return name;
  const prefix = kind === 'Deployment' ? `${owner}-${'x'.repeat(hashLength)}-` : `${owner}-`;
  return `${prefix.slice(0, 58)}xxxxx`;
}
