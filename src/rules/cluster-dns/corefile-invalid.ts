import { startDiagnoses } from '../../model/corefile/checks/starting.js';
import { dnsConfigMaps } from '../../resources/core/dns-config-map.js';
import { dnsDaemonSets, dnsDeployments } from '../../resources/dns-workload.js';
import { defineStateRule } from '../rule.js';
import { onCorefiles } from './on-corefiles.js';

export const corefileInvalid = defineStateRule({
  id: 'corefile-invalid',
  ruleset: 2,
  docs: {
    summary: 'CoreDNS would not start with this Corefile, or would find a loop and exit.',
    why:
      'Running pods keep their last Corefile and stay Ready, so DNS fails later, when the last of them is replaced. It ' +
      'is an error if no change to the workload could mend it. If a newer image, a variable or a volume could, the ' +
      'webhook warns, and `check` denies only if the last state is still broken. Where the release is not known, or is newer than ' +
      'dnsguard, an unknown option or keyword is a warning, and so is a plugin whose name is nearly a stock one.',
    fix: 'Correct the line that the message names. If your image has plugins of its own, list them under `clusterDns.extraPlugins`.',
  },
  subjects: [dnsConfigMaps, dnsDeployments, dnsDaemonSets],
  ...onCorefiles(startDiagnoses),
});
