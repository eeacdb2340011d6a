import { annotationsOf, type KubeObject, labelsOf } from '../meta/object.js';
import { fields, list, parse, text } from '../meta/schema.js';
import { KubeadmConfigError, KubeadmDocument, SAN_FIELDS, type SanField } from '../model/etcd/kubeadm-config.js';
import { fillPlaceholders } from '../policy/placeholders.js';
import type { Policy } from '../policy/policy.js';
import { kubeadmControlPlanes } from '../resources/cluster-api/kubeadm-control-plane.js';
import { kubeadmConfigMaps } from '../resources/core/kubeadm-config-map.js';
import { defineMutation, type Draft, type Edit } from './mutation.js';

const LABEL = 'dnsguard.io/etcd-sans';
/** What was injected, so that an UPDATE can keep it even after the policy's list has changed. */
const RECORD = 'dnsguard.io/injected-sans';
/** Cluster API's limit for each list. */
const MAX_SANS = 100;

type Lists = Readonly<Record<SanField, readonly string[]>>;

/** The etcd section of either kind of object. */
interface Configuration {
  readonly external: boolean;
  readonly lists: Lists;
  readonly write: (changed: readonly (readonly [SanField, readonly string[]])[]) => Edit[];
}

export const etcdKubeadmSans = defineMutation({
  id: 'etcd-kubeadm-sans',
  docs: {
    summary: "Adds the policy's `etcd.serverCertSANs` and `etcd.peerCertSANs` to a kubeadm configuration.",
    why:
      'It covers a KubeadmControlPlane and the kubeadm-config ConfigMap, unless their etcd is external. An UPDATE keeps ' +
      'what was injected and adds nothing, since a change rolls the control plane. The one exception is the UPDATE ' +
      'that labels the ConfigMap: kubeadm creates it without the label, and a change to it rolls nothing.',
  },
  subjects: [kubeadmControlPlanes, kubeadmConfigMaps],
  operations: ['CREATE', 'UPDATE'],
  optIn: { label: LABEL, value: 'true' },
  failClosed: true,
  inputs: { required: [] },
  edits(draft, { policy }) {
    if (draft.kind === 'ConfigMap' && draft.record.name !== 'kubeadm-config') {
      return [{ warn: 'No SANs were added: kubeadm reads only the ConfigMap named kubeadm-config.' }];
    }
    try {
      return editsFor(draft, draft.kind === 'ConfigMap' ? ofConfigMap : ofControlPlane, policy);
    } catch (error) {
      if (!(error instanceof KubeadmConfigError)) throw error;
      return [{ warn: `No SANs were added: data.ClusterConfiguration: ${error.message}.` }];
    }
  },
});

function editsFor(
  { kind, object, oldObject }: Draft,
  read: (object: KubeObject) => Configuration,
  policy: Policy,
): Edit[] {
  const { external, lists, write } = read(object);
  if (external) return [{ warn: 'No SANs were added: kubeadm issues no certificate for an external etcd.' }];
  const optsInNow = labelsOf(oldObject)[LABEL] !== 'true';
  const before = oldObject && !(kind === 'ConfigMap' && optsInNow) ? read(oldObject).lists : undefined;
  const recorded = annotationsOf(oldObject)[RECORD]?.split(',') ?? [];
  const fromPolicy = (field: SanField): string[] =>
    policy.etcd[field].map((san) => fillPlaceholders(san, { clusterDomain: policy.clusterDomain }));
  const wantedIn = (field: SanField): readonly string[] =>
    before
      ? before[field].filter((san) => recorded.includes(san) || fromPolicy(field).includes(san))
      : fromPolicy(field);

  const changed = SAN_FIELDS.flatMap((field) => {
    const missing = wantedIn(field).filter((san) => !lists[field].includes(san));
    return missing.length > 0 ? [[field, inOldOrder([...lists[field], ...missing], before?.[field])] as const] : [];
  });
  if (changed.some(([, sans]) => sans.length > MAX_SANS))
    return [{ warn: `No SANs were added: a list may hold at most ${MAX_SANS}.` }];
  const injected = [...new Set(SAN_FIELDS.flatMap(wantedIn))];
  if (changed.length > 0)
    return [...write(changed), { assign: ['metadata', 'annotations', RECORD], value: injected.join(',') }];
  const withheld = SAN_FIELDS.flatMap((field) => fromPolicy(field).filter((san) => !lists[field].includes(san)));
  if (!optsInNow || withheld[0] === undefined) return [];
  return [
    { warn: `No SANs were added, since that would roll the control plane. Add ${withheld[0]} yourself when it may.` },
  ];
}

/** To Cluster API, the same names in another order are a change. */
function inOldOrder(sans: readonly string[], old: readonly string[] = []): readonly string[] {
  return old.length === sans.length && sans.every((san) => old.includes(san)) ? old : sans;
}

const etcdSchema = fields({
  external: fields({}),
  local: fields({ serverCertSANs: list(text), peerCertSANs: list(text) }),
});
const controlPlaneSchema = fields({
  spec: fields({ kubeadmConfigSpec: fields({ clusterConfiguration: fields({ etcd: etcdSchema }) }) }),
});
const configMapSchema = fields({ data: fields({ ClusterConfiguration: text }) });

function ofControlPlane(object: KubeObject): Configuration {
  const { spec } = parse(object, controlPlaneSchema);
  const etcd = spec?.kubeadmConfigSpec?.clusterConfiguration?.etcd;
  const path = ['spec', 'kubeadmConfigSpec', 'clusterConfiguration', 'etcd', 'local'];
  return {
    external: etcd?.external != null,
    lists: { serverCertSANs: etcd?.local?.serverCertSANs ?? [], peerCertSANs: etcd?.local?.peerCertSANs ?? [] },
    write: (changed) => changed.map(([field, value]) => ({ assign: [...path, field], value })),
  };
}

function ofConfigMap(object: KubeObject): Configuration {
  const { data } = parse(object, configMapSchema);
  const documents = KubeadmDocument.parseAll(data?.ClusterConfiguration ?? '');
  const [document] = documents;
  if (!document) throw new KubeadmConfigError('it is missing or empty');
  const sansIn = (field: SanField): string[] => document.list('etcd', 'local', field);
  return {
    external: document.has('etcd', 'external'),
    lists: { serverCertSANs: sansIn('serverCertSANs'), peerCertSANs: sansIn('peerCertSANs') },
    write(changed) {
      for (const [field, value] of changed) document.set(['etcd', 'local', field], value);
      return [{ assign: ['data', 'ClusterConfiguration'], value: KubeadmDocument.print(documents) }];
    },
  };
}
