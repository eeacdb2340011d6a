// What the server's main process and its worker tell each other. They send lists of these, since each write to the
// channel costs more than an ordinary verdict does.
import type { Target } from '../../kube/kubeconfig.js';
import type { Settings } from '../../policy/schema.js';
import type { ErrorSource, PartStatus } from '../../telemetry/metrics.js';
import type { Outcome } from '../../webhook/outcome.js';
import type { Job } from '../../webhook/part.js';
import type { Task } from './left-out.js';

export const HEARTBEAT_MS = 1000;

export interface WorkerSetup {
  readonly target: Target;
  readonly ownNamespace: string;
  readonly logLevel: string;
}

export interface Start extends WorkerSetup {
  readonly type: 'start';
  readonly settings: Settings;
  /** Whether to say what it is about to do. That costs a message each time, so the first worker doesn't. */
  readonly announces: boolean;
  readonly leftOut: readonly Task[];
}

export interface Review {
  readonly type: 'review';
  readonly id: number;
  /** Its body is what follows the pieces that were sent before it. */
  readonly job: Job;
}

export interface Piece {
  readonly type: 'piece';
  readonly id: number;
  readonly bytes: Uint8Array;
}

export type ToWorker =
  | Start
  | { readonly type: 'policy'; readonly settings: Settings }
  | Review
  | Piece
  | { readonly type: 'cancel'; readonly id: number };

export type FromWorker =
  | { readonly type: 'heartbeat'; readonly status: PartStatus; readonly hasLoaded: boolean }
  | { readonly type: 'task'; readonly task: Task | undefined }
  /** Without an outcome, it is clean. */
  | {
      readonly type: 'verdict';
      readonly id: number;
      readonly outcome?: Outcome | undefined;
      readonly dryRun?: boolean | undefined;
    }
  | { readonly type: 'failure'; readonly id: number; readonly status: number | undefined; readonly message: string }
  | { readonly type: 'cost'; readonly flow: string; readonly cpuMs: number }
  | { readonly type: 'error'; readonly source: ErrorSource }
  | { readonly type: 'log'; readonly line: string };
