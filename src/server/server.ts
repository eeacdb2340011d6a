import { X509Certificate } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { Logger } from 'pino';
import { FairQueue } from '../fairness/fair-queue.js';
import { clientFor, type ConnectOptions, targetOf } from '../kube/index.js';
import { DEFAULT_NAMESPACE, InstalledPolicy } from '../kube/installation.js';
import type { Policy } from '../policy/policy.js';
import { loadSnapshot } from '../state/snapshot.js';
import { createLogger, standardOutput } from '../telemetry/logger.js';
import { Metrics } from '../telemetry/metrics.js';
import { messageOf } from '../text/error.js';
import { createApp } from '../webhook/app.js';
import {
  type ServedCertificate,
  fileCertificate,
  loopbackCertificate,
  managedCertificate,
} from '../webhook/certificates/index.js';
import { Dispatcher } from '../webhook/dispatcher.js';
import { listen, Listener } from '../webhook/listener.js';
import { Recorder } from '../webhook/recorder.js';
import { observeEmergencySwitch } from './emergency-switch.js';
import { keepHeapSmall } from './heap.js';
import { LastGoodPolicy } from './last-good-policy.js';
import { createOpsApp } from './ops.js';
import { type Home, liveParts, snapshotParts } from './parts.js';
import { configMapOrigin, fileOrigin } from './policy-origins.js';
import { PolicySource } from './policy-source.js';

export interface ServerOptions extends ConnectOptions {
  /** Judge against this, and use no cluster. */
  readonly state?: readonly string[];
  readonly policy?: string;
  readonly installedPolicy?: true;
  /** Overrides the policy's. */
  readonly ruleset?: Policy['ruleset'];
  readonly namespace?: string;
  readonly host?: string;
  readonly port: number;
  readonly opsPort: number;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly clientCa?: string;
  readonly caOut?: string;
  readonly logLevel: string;
}

export interface RunningServer {
  /** Turns unready, goes on answering for `lingerMs`, finishes what is under way, and lets go of everything. */
  stop(lingerMs: number): Promise<void>;
}

/** Puts the webhook together and starts it. It resolves once it listens, which may be before it is ready. */
export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const cleanUps: (() => unknown)[] = [];
  const release = () => cleanUps.splice(0).forEach((cleanUp) => cleanUp());
  try {
    const drain = await assemble(options, (cleanUp) => cleanUps.unshift(cleanUp));
    return { stop: (lingerMs) => drain(lingerMs).finally(release) };
  } catch (error) {
    release();
    throw error;
  }
}

async function assemble(options: ServerOptions, onStop: (cleanUp: () => unknown) => void) {
  const makeRoom = keepHeapSmall();
  const { state, ruleset } = options;
  // A snapshot's certificate is for loopback, and nobody should be surprised by an open port on a laptop.
  const host = options.host ?? (state ? '127.0.0.1' : undefined);
  const output = standardOutput();
  const log = createLogger(options.logLevel, output);
  const metrics = new Metrics();
  metrics.observeProcess();

  const clientCa = options.clientCa === undefined ? undefined : await readClientCa(options.clientCa);
  const home = state ? undefined : await connectHome(options);
  onStop(() => home?.api.close());
  const policy = await openPolicy(options, home, log);
  onStop(() => policy.stop());
  metrics.gauge('policy_valid', '0 while the policy file is invalid and the last good policy applies.', () =>
    Number(policy.valid),
  );

  const currentPolicy = pinned(() => policy.current, ruleset);

  const queue = new FairQueue();
  const common = { queue, policy: currentPolicy, metrics, log, output };
  const parts = home
    ? liveParts(home, common)
    : snapshotParts(await loadSnapshot(state ?? [], currentPolicy()), options.namespace, common);
  onStop(() => parts.stop());
  if (home) onStop(observeEmergencySwitch(home.api, metrics.registry, log));

  // Probes are answered from here on, since the certificate may have to wait for the API server.
  let phase: string | undefined = 'waiting for a certificate';
  const ops = createServer(createOpsApp(metrics.registry, () => phase ?? parts.whyNotReady()));
  onStop(() => ops.close().closeAllConnections());
  const { port: opsPort } = await listen(ops, { port: options.opsPort, host });

  const certificate = await openCertificate(options, home, log);
  onStop(() => certificate.stop());
  metrics.gauge(
    'certificate_expiry_timestamp_seconds',
    'When the certificate being served expires.',
    () => certificate.expiresAt().getTime() / 1000,
  );

  const dispatcher = new Dispatcher(parts.all, queue, currentPolicy, home?.namespace ?? options.namespace, makeRoom);
  const listener = new Listener(
    createApp(dispatcher, new Recorder(metrics, log), parts.callers, () => ({
      ...currentPolicy(),
      digest: policy.digest,
    })),
    certificate,
    clientCa,
  );
  const port = await listener.listen(options.port, host, () => queue.noteConnection());
  phase = undefined;
  log.info({ port, opsPort }, 'listening');

  return async (lingerMs: number) => {
    phase = 'shutting down';
    log.info('draining');
    await listener.drain(lingerMs);
    log.info('stopped');
  };
}

async function openPolicy(options: ServerOptions, home: Home | undefined, log: Logger): Promise<PolicySource> {
  const source = new PolicySource(log, home && new LastGoodPolicy(home.api, home.namespace, log));
  if (options.installedPolicy) {
    if (!home) throw new Error('--installed-policy needs a cluster, so it cannot go with --state');
    await source.follow(configMapOrigin(new InstalledPolicy(home.api, home.namespace), log));
  } else if (options.policy !== undefined) await source.follow(await fileOrigin(options.policy));
  return source;
}

/** The policy under --ruleset. It stays the same object until the file changes, which is how others notice that. */
function pinned(current: () => Policy, ruleset: Policy['ruleset'] | undefined): () => Policy {
  let last: { from: Policy; policy: Policy } | undefined;
  return () => {
    const from = current();
    if (last?.from !== from) last = { from, policy: { ...from, ruleset: ruleset ?? from.ruleset } };
    return last.policy;
  };
}

async function openCertificate(
  { tlsCert, tlsKey, caOut }: ServerOptions,
  home: Home | undefined,
  log: Logger,
): Promise<ServedCertificate> {
  if (tlsCert !== undefined && tlsKey !== undefined)
    return fileCertificate({ certFile: tlsCert, keyFile: tlsKey, log });
  if (home) return managedCertificate({ ...home, log });
  const certificate = await loopbackCertificate();
  if (caOut !== undefined) {
    await writeFile(caOut, certificate.ca).catch((error: unknown) => {
      throw new Error(`cannot write the CA to ${caOut}: ${messageOf(error)}`, { cause: error });
    });
  }
  return certificate;
}

async function readClientCa(file: string): Promise<string> {
  try {
    const pem = await readFile(file, 'utf8');
    // TLS would take a file without certificates in silence, and then turn every caller away.
    new X509Certificate(pem);
    return pem;
  } catch (error) {
    throw new Error(`cannot read a PEM certificate from ${file}: ${messageOf(error)}`, { cause: error });
  }
}

async function connectHome(options: ServerOptions): Promise<Home> {
  const target = await targetOf(options);
  const api = await clientFor(target);
  return { target, api, namespace: options.namespace ?? api.namespace ?? DEFAULT_NAMESPACE };
}
