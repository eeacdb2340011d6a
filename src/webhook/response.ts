import { escapeText } from '../text/escape.js';
import { CLEAN, type EvaluationError, type Outcome, resultOf } from './outcome.js';
import { MAX_LOGGED_FINDINGS } from './recorder.js';
import { ENVELOPE } from './review.js';

const MAX_LINE = 1024;
const MAX_MESSAGE = 4096;
// Past 4,096 characters from all sources, the API server cuts every warning to 256. The rest is left for its own.
const MAX_WARNINGS = 3584;
const ROOM_FOR_COUNT = 40;

type Finding = Outcome['findings'][number];

const CLEAN_START = `${JSON.stringify(ENVELOPE).slice(0, -1)},"response":{"allowed":true,"uid":`;

/** The AdmissionReview to send back, as JSON. */
export function renderResponse(uid: string, outcome: Outcome): string {
  if (outcome === CLEAN) return `${CLEAN_START}${JSON.stringify(uid)}}}`;

  const { errors, patch } = outcome;
  const findings = sorted(outcome.findings);
  const messages = (action: Finding['action']) =>
    findings.filter((one) => one.action === action).map((one) => one.message);
  const notices = (refuses: boolean) => errors.filter((one) => one.refuses === refuses).map(describe);
  const denials = fit([...notices(true), ...messages('deny')], MAX_MESSAGE);
  const warnings = fit([...notices(false), ...messages('warn'), ...outcome.warnings], MAX_WARNINGS);
  const allowed = denials.length === 0;
  const isPatched = allowed && patch.length > 0;

  const response = {
    uid,
    allowed,
    status: allowed ? undefined : statusOf(outcome, denials.join('\n')),
    warnings: warnings.length > 0 ? warnings : undefined,
    patchType: isPatched ? 'JSONPatch' : undefined,
    patch: isPatched ? Buffer.from(JSON.stringify(patch)).toString('base64') : undefined,
    auditAnnotations: auditAnnotations(findings, outcome),
  };
  return JSON.stringify({ ...ENVELOPE, response });
}

/**
 * Without the text that neither a response nor the log has room for. The findings all stay, to be counted, but those
 * without text are one object, so that a verdict with thousands doesn't hold up the channel from the worker.
 */
export function abridged(outcome: Outcome): Outcome {
  const kept = new Map<string, { length: number; readonly blank: Finding }>();
  const findings = outcome.findings.map(({ rule, action, message, other }, index): Finding => {
    const soFar = kept.get(rule + action) ?? { length: 0, blank: { rule, action, message: '' } };
    kept.set(rule + action, soFar);
    if (soFar.length > MAX_MESSAGE && index >= MAX_LOGGED_FINDINGS) return soFar.blank;
    soFar.length += Math.min(message.length, MAX_LINE);
    return { rule, action, message: message.slice(0, MAX_LINE + 1), other };
  });
  return { ...outcome, findings };
}

// A 503 tells a controller that the same write may succeed later.
function statusOf(outcome: Outcome, message: string): object {
  if (resultOf(outcome) === 'denied') return { code: 403, reason: 'Forbidden', message };
  if (outcome.errors.some(({ cause }) => cause === 'invalid-object'))
    return { code: 400, reason: 'BadRequest', message };
  // Kubernetes' clients wait that long, and try again by themselves.
  if (outcome.errors.some(({ cause }) => cause === 'too-many-reviews'))
    return { code: 429, reason: 'TooManyRequests', message, details: { retryAfterSeconds: 1 } };
  return { code: 503, reason: 'ServiceUnavailable', message };
}

/** The API server puts the webhook's name before each key. */
function auditAnnotations(findings: readonly Finding[], { exempted, skipped, errors, applied }: Outcome): object {
  const value = (lines: readonly string[]) => (lines.length > 0 ? fit(lines, MAX_MESSAGE).join('\n') : undefined);
  return {
    findings: value(findings.map(({ action, message }) => `${action}: ${message}`)),
    exemptions: value(exempted.map(({ rule, reason }) => `${rule}: ${reason}`)),
    unjudged: value(errors.map(describe)),
    skipped: value(skipped.map(({ id, missing, reason }) => `${id}: ${missing.join(', ')} ${reason}`)),
    mutations: value(applied),
  };
}

function describe({ cause, message }: EvaluationError): string {
  return `dnsguard: [${cause}] ${message}`;
}

/** By rule. Each rule's findings keep the order of the object's fields. */
function sorted(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => Number(a.rule > b.rule) - Number(a.rule < b.rule));
}

/** As many of the lines as there is room for, and a count of the rest. */
function fit(lines: readonly string[], room: number): string[] {
  const kept: string[] = [];
  let used = ROOM_FOR_COUNT;
  for (const line of lines) {
    const text = printable(line);
    used += text.length + 1;
    if (used > room) return [...kept, `dnsguard: and ${lines.length - kept.length} more`];
    kept.push(text);
  }
  return kept;
}

// Messages quote objects. A control character would reach a terminal, or make the API server drop the warning.
function printable(line: string): string {
  const text = escapeText(line.slice(0, MAX_LINE + 1));
  return text.length > MAX_LINE ? `${text.slice(0, MAX_LINE - 3)}...` : text;
}
