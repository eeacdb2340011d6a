import { flag, list, oneOf, optional, type Parsed, textMap } from '../../meta/schema.js';
import { integer, key, LABEL, mapping, matching, namespaces, selector, some } from '../fields.js';

// A key that Kubernetes refuses would make it refuse every matching Service.
const annotationKey = matching(
  'a valid annotation key',
  `^(${LABEL}(\\.${LABEL})*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`,
);

const annotationEntry = mapping({
  match: optional(
    mapping({
      namespaces: optional(namespaces),
      selector: optional(selector),
      types: optional(some(oneOf<string>(['ClusterIP', 'NodePort', 'LoadBalancer', 'ExternalName']))),
      headless: optional(flag),
    }),
  ),
  annotations: { ...textMap, propertyNames: annotationKey, title: 'a mapping that is not empty', minProperties: 1 },
});

export type AnnotationEntry = Parsed<typeof annotationEntry>;

const sans = list(
  matching(
    'a lower-case name without a final dot, or an IP address',
    `^((\\*\\.)?(${LABEL}\\.)*(${LABEL}|\\{clusterDomain\\})|[0-9a-f:]+)$`,
  ),
);
const CONTROL_PLANE_SANS = ['*.etcd.kube-system.svc.{clusterDomain}'];

export const mutationKeys = {
  serviceAnnotations: key('Annotations for new Services.', list(annotationEntry), []),
  etcd: key(
    'Settings for the etcd mutations.',
    mapping({
      serverCertSANs: key('For kubeadm configurations labelled `dnsguard.io/etcd-sans`.', sans, CONTROL_PLANE_SANS),
      peerCertSANs: key('The same for their peer certificates.', sans, CONTROL_PLANE_SANS),
      metricsPorts: key('Ports on which etcd serves metrics without TLS.', list(integer(1, 65_535)), [2381]),
    }),
    {},
  ),
};
