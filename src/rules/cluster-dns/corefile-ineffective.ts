import { bypassedLines } from '../../model/corefile/checks/bypass.js';
import { ineffectiveLines } from '../../model/corefile/checks/ineffective.js';
import { startOf } from '../../model/corefile/start.js';
import { dnsConfigMaps } from '../../resources/core/dns-config-map.js';
import { defineStateRule } from '../rule.js';
import { onCorefiles } from './on-corefiles.js';

export const corefileIneffective = defineStateRule({
  id: 'corefile-ineffective',
  ruleset: 2,
  docs: {
    summary: 'A line of the Corefile loads, but does not do what it says.',
    why:
      'CoreDNS takes `cache 30s` for a zone, skips a `hosts` entry with its columns swapped, and says nothing. A rewrite ' +
      'may leave an answer that resolvers discard, or never be reached because a node-local cache sends the name upstream. It is a warning.',
    fix: 'Correct the line that the message names.',
  },
  subjects: [dnsConfigMaps],
  ...onCorefiles(function* (installation, state) {
    const { corefile } = startOf(installation, state);
    if (corefile) yield* ineffectiveLines(corefile, installation.volumes);
    yield* bypassedLines(installation, state);
  }),
});
