// A webhook that fails open hides a failed call, and in audit mode a call that works says nothing. So that
// `dnsguard doctor` can tell them apart, its dry runs get a warning in every mode.
import type { Webhook } from '../telemetry/metrics.js';
import type { Outcome } from './outcome.js';
import type { Head } from './review.js';

export const PROBE_NAME = 'dnsguard-doctor';

/** The cause in the answer to a caller that is refused. The API server passes it on. */
export const UNTRUSTED_CALLER = 'untrusted-caller';

export function probeAnswer(webhook: Webhook): string {
  return `dnsguard: this dry run reached /${webhook}`;
}

export function withProbeAnswer(outcome: Outcome, { name, dryRun }: Head, webhook: Webhook): Outcome {
  return name === PROBE_NAME && dryRun
    ? { ...outcome, warnings: [...outcome.warnings, probeAnswer(webhook)] }
    : outcome;
}
