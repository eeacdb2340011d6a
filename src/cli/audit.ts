import type { Command } from 'commander';
import type { Store } from '../cache/store.js';
import { groupBy } from '../collections/group-by.js';
import { audit } from '../engine/audit.js';
import { resources } from '../engine/catalog.js';
import { bugIn, type Finding } from '../engine/finding.js';
import { loadPolicy } from '../engine/policy.js';
import type { Source } from '../manifest/source.js';
import { keyOf } from '../meta/object.js';
import { namesToResolve } from '../model/public-names/public-records.js';
import { qualifiedPlural, sumOf } from '../resources/resource.js';
import { addCommonOptions, type CommonOptions, outputOption } from './options.js';
import { printReport, REPORT_FORMATS, type ReportFormat } from './output.js';
import { loadState } from './state.js';
import { version } from './version.js';

interface AuditOptions extends CommonOptions {
  readonly resolve?: true;
  readonly resolver?: string;
  readonly output: ReportFormat;
}

export function addAuditCommand(program: Command): void {
  addCommonOptions(program.command('audit').description('report every violation in a cluster or a snapshot'))
    .option('--resolve', 'look up published names, and report addresses that their load balancers no longer have')
    .option('--resolver <address>', "the DNS server for --resolve, as IP or IP:PORT (default: the system's)")
    .addOption(outputOption(REPORT_FORMATS))
    .action(run);
}

async function run(options: AuditOptions): Promise<void> {
  if (options.resolver !== undefined && !options.resolve) throw new Error('--resolver needs --resolve');
  const resolver = options.resolve && new (await import('./resolve.js')).PublicResolver(options.resolver);
  // Whoever can run an audit can read every namespace already.
  const policy = { ...(await loadPolicy(options.policy, options.ruleset)), hideOtherTenants: false };
  const sources = new Map<string, Source>();
  const cache = await loadState(options, policy, {
    onObject: (record, _object, source) => {
      // Pods are most of a snapshot and hardly ever have a finding, so only the line where each starts is kept.
      if (source && record.kind !== 'Secret')
        sources.set(keyOf(record), record.kind === 'Pod' ? source.withoutText() : source);
    },
  });
  const lookUps = await resolver?.resolveAll(namesToResolve(cache));
  const { findings, skipped, failures } = audit({ cache, policy, now: Date.now(), answers: lookUps?.answers });
  if (failures[0]) throw bugIn(failures[0]);

  const placed = findings.map((finding) => ({
    ...finding,
    ...sources.get(keyOf(finding))?.locate(finding.field, finding.fieldLine),
  }));
  await printReport(
    {
      command: 'audit',
      version,
      objects: countObjects(cache),
      findings: placed.sort(byAddress),
      mutations: [],
      skipped,
      errors: lookUps?.failures.map((message) => ({ message })) ?? [],
    },
    options.output,
  );
}

/** An object that several resources read counts once, as the resource that has the most of its kind. */
function countObjects(store: Store): number {
  const kinds = [...groupBy(resources, qualifiedPlural).values()];
  return sumOf(kinds, (ofKind) => Math.max(...ofKind.map((resource) => store.count(resource))));
}

/** Findings on one address together and in numeric order, then the rest by object. */
function byAddress(a: Finding, b: Finding): number {
  const sortKey = (finding: Finding): string =>
    `${finding.address?.replace(/\d+/g, (digits) => digits.padStart(4, '0')) ?? '~'} ${keyOf(finding)}`;
  const [first, second] = [sortKey(a), sortKey(b)];
  return Number(first > second) - Number(first < second);
}
