import { flag, list, optional, type Parsed } from '../../meta/schema.js';
import {
  cidr,
  justified,
  key,
  label,
  mapping,
  namespacePattern,
  namespaces,
  requiring,
  selector,
  some,
  text,
} from '../fields.js';

const grant = mapping(
  {
    cidrs: optional(some(cidr)),
    pods: optional(mapping({ namespace: label, selector: optional(selector) })),
    namespaces,
    users: optional(some(text)),
    hostnames: optional(flag),
    ...justified,
  },
  { title: 'a grant of either cidrs or pods', oneOf: requiring('cidrs', 'pods') },
);

const reservedRange = mapping({ cidrs: some(cidr), namespaces, reason: text });

export type Grant = Parsed<typeof grant>;
export type ReservedRange = Parsed<typeof reservedRange>;

export const addressKeys = {
  grants: key('Addresses that namespaces may list although they are not theirs.', list(grant), []),
  builtInGrants: key(
    "Lets Knative's controller list its activator pods, without hostnames, in every namespace.",
    flag,
    true,
  ),
  reservedRanges: key('Ranges that only some namespaces may list.', list(reservedRange), []),
  podNetwork: key(
    'The addresses that future pods will get. Nobody may list one before a pod has it.',
    mapping({
      enabled: key('Turn this off to let free addresses be listed.', flag, true),
      nodeCIDRs: key("Turn this off if your network plugin ignores the Nodes' podCIDRs.", flag, true),
      cidrs: key('Further ranges.', list(cidr), []),
    }),
    {},
  ),
  serviceNetwork: key(
    'The addresses that future Services will get. A hostname on one is lost when a Service gets it.',
    mapping({ cidrs: key('Needed only before Kubernetes 1.33, which has no ServiceCIDR objects.', list(cidr), []) }),
    {},
  ),
  trustedNamespaces: key(
    "Namespaces whose pods may send reviews, as where an API server's calls come through a tunnel. dnsguard's own is always one.",
    list(namespacePattern),
    ['kube-system'],
  ),
  quarantine: key(
    "What happens to a listed address once it has passed to another namespace's pod.",
    mapping({
      enabled: optional(
        flag,
        'Unset, the address turns not-ready where the pod got it after it was listed. With true, it also does where it was listed later, or before dnsguard was installed. With false, it never does.',
      ),
    }),
    {},
  ),
};

/** Kept apart from `grants`, so that adding a first grant of one's own doesn't take these away. */
export const builtInGrants: readonly Grant[] = [
  {
    pods: { namespace: 'knative-serving', selector: { matchLabels: { app: 'activator' } } },
    namespaces: ['*'],
    users: ['system:serviceaccount:knative-serving:controller'],
    reason: 'Knative lists its activator pods in the namespace of every revision.',
  },
];
