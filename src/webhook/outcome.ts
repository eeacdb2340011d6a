import type { Finding } from '../engine/finding.js';
import type { PatchOperation } from '../engine/patch.js';

/** What dnsguard was unable to do for a write. */
export interface Lapse {
  readonly cause:
    'stale-view' | 'fresh-read' | 'reservation' | 'reservation-limit' | 'internal-error' | 'invalid-object';
  /** For the writer, in whole sentences. */
  readonly message: string;
  /** Whether the write is refused for it. Otherwise it gets a warning. */
  readonly refuses: boolean;
  /** For the log alone. */
  readonly error?: unknown;
}

/** All that came of one review. */
export interface Outcome {
  readonly findings: readonly Finding[];
  readonly exempted: readonly { readonly rule: string; readonly reason: string }[];
  readonly lapses: readonly Lapse[];
  readonly patch: readonly PatchOperation[];
  /** The mutations behind the patch, and what they have to tell the writer. */
  readonly applied: readonly string[];
  readonly warnings: readonly string[];
}

/** Nothing to say. Most reviews end with this very object, and the code that reports them looks for it. */
export const CLEAN: Outcome = { findings: [], exempted: [], lapses: [], patch: [], applied: [], warnings: [] };

/** `refused` and `unjudged` are writes that could not be fully judged, and were turned away or let through. */
export const RESULTS = ['allowed', 'denied', 'refused', 'unjudged'] as const;
export type Result = (typeof RESULTS)[number];

export function resultOf({ findings, lapses }: Outcome): Result {
  if (findings.some((finding) => finding.action === 'deny')) return 'denied';
  if (lapses.length === 0) return 'allowed';
  return lapses.some((lapse) => lapse.refuses) ? 'refused' : 'unjudged';
}
