import { Resolver } from 'node:dns/promises';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from './ports.js';
import { startProcess } from './processes.js';

/** CoreDNS for cluster.local, with no upstream. */
export async function startClusterDns(folder, kubeconfig) {
  const dns = await startCoreDns(
    folder,
    `kubernetes cluster.local in-addr.arpa ip6.arpa {\nkubeconfig ${kubeconfig} e2e\nttl 0\n}`,
  );
  await dns.waitFor('CoreDNS answered', async () => (await dns.a('kubernetes.default.svc.cluster.local')).length);
  return dns;
}

/** Records for the root zone, as lines of a zone file. CoreDNS reloads the file when `serial` grows. */
export const zoneOf = (records, serial = 1) =>
  `. 0 IN SOA ns.test. admin.test. ${serial} 1 1 1 1\n${records.join('\n')}\n`;

/** Look-ups give sorted answers, and [] for a name without records. `blocks` makes further blocks for the port. */
export async function startCoreDns(folder, plugins, blocks = () => '') {
  const port = await freePort();
  const corefile = join(folder, `Corefile-${port}`);
  writeFileSync(corefile, `.:${port} {\nbind 127.0.0.1\nerrors\n${plugins}\n}\n${blocks(port)}`);
  const coredns = startProcess('coredns', ['-conf', corefile]);
  const resolver = new Resolver({ timeout: 5000, tries: 3 });
  resolver.setServers([`127.0.0.1:${port}`]);

  const lookUp = async (name, type) => {
    try {
      return (await resolver.resolve(name, type)).sort();
    } catch (error) {
      if (error.code === 'ENOTFOUND' || error.code === 'ENODATA') return [];
      throw error;
    }
  };
  return {
    ...coredns,
    port,
    lookUp,
    a: (name) => lookUp(name, 'A'),
    aaaa: (name) => lookUp(name, 'AAAA'),
    ptr: (address) => lookUp(reverseName(address), 'PTR'),
  };
}

// Resolver.reverse would also read /etc/hosts, and report a server failure as "not found".
export function reverseName(address) {
  if (!address.includes(':')) return `${address.split('.').reverse().join('.')}.in-addr.arpa`;
  const [head, tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  const digits = groups.flatMap((group) => [...group.padStart(4, '0')]);
  return `${digits.reverse().join('.')}.ip6.arpa`;
}
