// Holds the verdicts on randomly edited Corefiles against what the real CoreDNS does with them.
// COREFILE_RUNS and COREFILE_SEED widen it, and COREDNS names another build of CoreDNS.
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { finalVerdict, judgeCorefile } from '../support/coredns.js';
import { editedCorefiles, STOCK } from '../support/corefile-edits.js';
import { CLUSTER_TOOLS } from './support/cluster.js';
import { run } from './support/processes.js';
import { canSandbox, runInSandbox } from './support/sandbox.js';
import { describeWithTools } from './support/suite.js';

const numRuns = Number(process.env.COREFILE_RUNS ?? 120);
const seed = Number(process.env.COREFILE_SEED ?? 53);

const lacking = canSandbox() ? [] : ['network namespaces (unshare and ip)'];

describeWithTools('edited Corefiles', CLUSTER_TOOLS, suite, lacking);

function suite() {
  let trials;
  const those = (outcome) => trials.filter((trial) => trial.outcome === outcome);

  beforeAll(
    async () => {
      const [, version] = /CoreDNS-(\S+)/.exec((await run(process.env.COREDNS || 'coredns', ['-version'])).stdout);
      const corefiles = [...new Set([STOCK, ...fc.sample(editedCorefiles, { seed, numRuns })])];
      const script = join(import.meta.dirname, 'corefile/try-corefiles.js');
      const { stdout } = await runInSandbox(process.execPath, [script], { input: JSON.stringify(corefiles) });
      trials = JSON.parse(stdout).map((result, index) => {
        const findings = judgeCorefile(corefiles[index], version);
        const messages = findings.map(({ message }) => message);
        return { ...result, corefile: corefiles[index], verdict: finalVerdict(findings), messages };
      });
      const counts = ['works', 'exits', 'loses service'].map((outcome) => {
        const denied = those(outcome).filter(({ verdict }) => verdict === 'deny');
        return `${outcome}: ${denied.length} of ${those(outcome).length} denied`;
      });
      console.info(`CoreDNS ${version}, seed ${seed}. ${counts.join('; ')}`);
    },
    180_000 + numRuns * 2000,
  );

  test('none that works is denied', () => {
    expect(trials[0].outcome).toBe('works');
    expect(those('works').length).toBeGreaterThan(numRuns / 10);
    expect(those('works').filter(({ verdict }) => verdict === 'deny')).toEqual([]);
  });

  test('at least 98% of those that do not start are denied', () => {
    const missed = those('exits').filter(({ verdict }) => verdict !== 'deny');
    expect(those('exits').length).toBeGreaterThan(numRuns / 10);
    expect(missed.length / those('exits').length, JSON.stringify(missed, null, 2)).toBeLessThanOrEqual(0.02);
  });

  test('none that starts is said not to', () => {
    const saysSo = ({ messages }) => messages.some((message) => message.includes('would not start'));
    expect(trials.filter((trial) => trial.outcome !== 'exits' && saysSo(trial))).toEqual([]);
  });
}
