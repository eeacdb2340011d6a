import { X509Certificate } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { type Logger, pino } from 'pino';
import { type ApiClient, connect, type ConnectOptions } from '../kube/index.js';
import type { ClusterStore } from '../cache/store.js';
import { messageOf } from '../text/error.js';
import { Admission, type Knowledge } from '../webhook/admission.js';
import { createApp } from '../webhook/app.js';
import {
  type CertificateSource,
  fileCertificate,
  loopbackCertificate,
  managedCertificate,
} from '../webhook/certificates/index.js';
import { keepHeapSmall } from './heap.js';
import { listen, Listener } from '../webhook/listener.js';
import { LiveKnowledge } from './live-cluster.js';
import { Metrics } from '../telemetry/metrics.js';
import { Monitor } from '../controller/audit-controller.js';
import { createOpsApp } from './ops.js';
import { PolicySource } from './policy-source.js';
import { Recorder } from '../webhook/recorder.js';

export interface ServerOptions extends ConnectOptions {
  /** Judge against this, and use no cluster. */
  readonly snapshot?: ClusterStore | undefined;
  readonly policy?: string;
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
  const { snapshot } = options;
  // A snapshot's certificate is for loopback, and nobody should be surprised by an open port on a laptop.
  const host = options.host ?? (snapshot ? '127.0.0.1' : undefined);
  const log = createLogger(options.logLevel);
  const metrics = new Metrics();
  metrics.observeProcess();

  const clientCa = options.clientCa === undefined ? undefined : await readClientCa(options.clientCa);
  const policy = await PolicySource.open(options.policy, log);
  onStop(() => policy.stop());
  metrics.gauge('policy_valid', '0 while the policy file is invalid and the last good policy applies.', () =>
    Number(policy.valid),
  );

  let knowledge: Knowledge;
  let home: { api: ApiClient; namespace: string } | undefined;
  if (snapshot) {
    knowledge = { view: snapshot, staleness: () => undefined };
    metrics.observeView(snapshot, () => 0);
  } else {
    keepHeapSmall();
    const api = await connect(options);
    onStop(() => api.close());
    home = { api, namespace: options.namespace ?? api.namespace ?? 'dnsguard-system' };
    const live = new LiveKnowledge(api, home.namespace, metrics, log);
    onStop(() => live.stop());
    const monitor = new Monitor(api, live, () => policy.current, metrics, log);
    onStop(() => monitor.stop());
    knowledge = live;
  }

  // Probes are answered from here on, since the certificate may have to wait for the API server.
  let phase: string | undefined = 'waiting for a certificate';
  const ops = createServer(createOpsApp(metrics.registry, () => phase ?? knowledge.staleness()));
  onStop(() => ops.close().closeAllConnections());
  const opsPort = await listen(ops, options.opsPort, host);

  const certificate = await openCertificate(options, home, log);
  onStop(() => certificate.stop());
  metrics.gauge(
    'certificate_expiry_timestamp_seconds',
    'When the certificate being served expires.',
    () => certificate.expiresAt().getTime() / 1000,
  );

  const admission = new Admission(knowledge, () => policy.current, home?.namespace ?? options.namespace);
  const listener = new Listener(createApp(admission, new Recorder(metrics, log)), certificate, clientCa);
  const port = await listen(listener.server, options.port, host);
  phase = undefined;
  log.info({ port, opsPort }, 'listening');

  return async (lingerMs: number) => {
    phase = 'shutting down';
    log.info('draining');
    await listener.drain(lingerMs);
    log.info('stopped');
  };
}

function createLogger(level: string): Logger {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters });
}

async function openCertificate(
  { tlsCert, tlsKey, caOut }: ServerOptions,
  home: { api: ApiClient; namespace: string } | undefined,
  log: Logger,
): Promise<CertificateSource> {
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
