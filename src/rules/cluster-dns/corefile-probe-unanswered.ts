import { probeDiagnoses } from '../../model/corefile/checks/probes.js';
import { dnsConfigMaps } from '../../resources/core/dns-config-map.js';
import { dnsDaemonSets, dnsDeployments } from '../../resources/dns-workload.js';
import { defineStateRule } from '../rule.js';
import { onCorefiles } from './on-corefiles.js';

export const corefileProbeUnanswered = defineStateRule({
  id: 'corefile-probe-unanswered',
  ruleset: 2,
  docs: {
    summary: 'The DNS pods are probed on `/ready` or `/health`, and no plugin listens there.',
    why:
      'The pods never turn ready, or are restarted again and again. An upgrade changes the ConfigMap and the workload in ' +
      'two writes, so the webhook warns on either. In `check` and `audit`, which see both, it is an error.',
    fix: "Add `ready` or `health` to the Corefile, on the probe's port.",
  },
  subjects: [dnsConfigMaps, dnsDeployments, dnsDaemonSets],
  ...onCorefiles(probeDiagnoses),
});
