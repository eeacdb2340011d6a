import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { compiled, keys, nullable, type Parsed, read, text } from '../meta/schema.js';
import { messageOf } from '../text/error.js';
import type { Cluster, User } from './kubeconfig-file.js';

const field = nullable(text);
const status = keys({ token: field, clientCertificateData: field, clientKeyData: field, expirationTimestamp: field });
const execCredential = compiled(keys({ status }));
type Status = Parsed<typeof status>;

/** A kubeconfig's credential plugin. The client library's own runner hides its prompts, so a login would hang. */
export class ExecPlugin {
  #status: Status | undefined;

  constructor(
    private readonly exec: NonNullable<User['exec']>,
    private readonly cluster: Cluster,
  ) {}

  /** Runs the plugin unless its last answer still holds. One without an expiry always does. */
  async credential(ca: string | undefined): Promise<Status> {
    if (!this.#status || Date.parse(this.#status.expirationTimestamp ?? '') <= Date.now()) {
      this.#status = await this.#run(ca);
    }
    return this.#status;
  }

  async #run(ca: string | undefined): Promise<Status> {
    const { apiVersion, command, args = [], env = [], installHint, interactiveMode, provideClusterInfo } = this.exec;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive) throw new Error(`${command} needs a terminal on standard input`);
    const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(this.cluster, ca) : undefined };

    const child = spawn(command, args, {
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      env: {
        ...process.env,
        ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
      },
    });
    // A syntax error would quote the output, which may hold a token.
    const output = json(child.stdout).catch(() => undefined);
    await once(child, 'close').catch((error: unknown) => {
      throw new Error(`cannot run ${command}: ${messageOf(error)}\n${installHint ?? ''}`, { cause: error });
    });
    if (child.exitCode !== 0)
      throw new Error(`${command} ended with ${child.signalCode ?? `status ${child.exitCode ?? ''}`}`);

    const none = new Error(`${command} printed no ExecCredential with a token or a client certificate`);
    const answer = read(await output, execCredential, () => none);
    if (answer.status.token || answer.status.clientKeyData) return answer.status;
    throw none;
  }
}

function clusterInfo(cluster: Cluster, ca: string | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    'disable-compression': cluster['disable-compression'],
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}
