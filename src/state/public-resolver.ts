import { Resolver } from 'node:dns/promises';
import { canonicalAddresses } from '../dns/address.js';
import { Progress } from '../telemetry/progress.js';
import { messageOf } from '../text/error.js';

const CONCURRENT = 16;

export interface LookUps {
  /** Each name's addresses, or null if it doesn't exist. One whose look-up failed is left out. */
  readonly answers: ReadonlyMap<string, readonly string[] | null>;
  readonly failures: readonly string[];
}

/** Looks up public names, for `audit --resolve`. Nothing else in dnsguard makes a DNS query. */
export class PublicResolver {
  readonly #resolver = new Resolver({ timeout: 2000, tries: 2 });

  constructor(server: string | undefined) {
    if (server === undefined) return;
    // Node takes a port that is out of range in silence, or aborts on it.
    const port = Number(/^(?:\[.*\]|[^:]*):(.*)$/.exec(server)?.[1] ?? 53);
    try {
      if (!Number.isInteger(port) || port < 1 || port > 65_535) throw new RangeError('invalid port');
      this.#resolver.setServers([server]);
    } catch (error) {
      throw new Error(`--resolver must be an IP address, or IP:PORT, not "${server}"`, { cause: error });
    }
  }

  async resolveAll(names: readonly string[]): Promise<LookUps> {
    const answers = new Map<string, readonly string[] | null>();
    const failures: string[] = [];
    const progress = new Progress();
    const queue = names.values();
    const work = async (): Promise<void> => {
      for (const name of queue) {
        progress.show(`Resolving names: ${answers.size} of ${names.length}`);
        try {
          answers.set(name, await this.#addressesOf(name));
        } catch (error) {
          failures.push(`cannot resolve ${name}: ${messageOf(error)}`);
        }
      }
    };
    await Promise.all(Array.from({ length: CONCURRENT }, work));
    progress.clear();
    return { answers, failures: failures.sort() };
  }

  async #addressesOf(name: string): Promise<string[] | null> {
    const asked = name.replace(/^(\*|\\052)\./, 'dnsguard-wildcard-probe.');
    const queries = [this.#resolver.resolve4(asked), this.#resolver.resolve6(asked)];
    const families = await Promise.all(queries.map((query) => query.catch(negativeAnswer)));
    return families.every((addresses) => addresses === null) ? null : canonicalAddresses(families.flat()).sort();
  }
}

/** Null for NXDOMAIN, and no addresses for a name that has only other records. */
function negativeAnswer(error: unknown): string[] | null {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENOTFOUND') return null;
  if (code === 'ENODATA') return [];
  throw error;
}
