import { type Command, InvalidArgumentError, Option } from 'commander';
import type { RunningServer, ServerOptions } from '../server/server.js';
import { addCommonOptions, parseNamespace } from './options.js';

// How long a Service may go on sending calls to a pod that is terminating.
const LINGER_MS = 5000;

export function addServeCommand(program: Command): void {
  const level = new Option('--log-level <level>', 'the least severe log lines to print');
  addCommonOptions(program.command('serve').description('run the admission webhook'))
    .option('--namespace <name>', "where its Secret and Leases live (default: the pod's or context's)", parseNamespace)
    .option('--host <address>', 'the address to listen on (default: all, or 127.0.0.1 with --state)')
    .option('--port <port>', 'the HTTPS port for reviews; 0 picks a free one', parsePort, 8443)
    .option('--ops-port <port>', 'the HTTP port for probes and metrics', parsePort, 8080)
    .option('--tls-cert <file>', 'serve this certificate, reloaded when it changes (default: make one)')
    .option('--tls-key <file>', 'the key of --tls-cert')
    .option('--client-ca <file>', 'accept reviews only from callers with a certificate signed by this CA')
    .option('--ca-out <file>', 'with --state, write the CA that clients should trust')
    .addOption(level.choices(['debug', 'info', 'warn', 'error']).default('info'))
    .action(serve);
}

async function serve(options: ServerOptions): Promise<void> {
  checkCombination(options);
  let server: RunningServer | undefined;
  // Set at once: as a container's first process, it would otherwise ignore signals while it starts.
  const stop = (signal: NodeJS.Signals): void => {
    // With nothing to drain yet, or on a second signal.
    if (!server) process.exit(0);
    void server.stop(signal === 'SIGTERM' && !options.state ? LINGER_MS : 0).then(() => process.exit(0));
    server = undefined;
  };
  process.on('SIGTERM', stop).on('SIGINT', stop);

  const { startServer } = await import('../server/server.js');
  server = await startServer(options);
}

function checkCombination({ state, tlsCert, tlsKey, caOut }: ServerOptions): void {
  if ((tlsCert === undefined) !== (tlsKey === undefined)) throw new Error('--tls-cert and --tls-key go together');
  if (caOut !== undefined && (!state || tlsCert !== undefined)) {
    throw new Error('--ca-out writes the CA that --state makes, so it needs --state, and no --tls-cert');
  }
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('A port is from 0 to 65535.');
  return Number(text);
}
