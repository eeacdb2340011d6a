// Does what a finding's fix says, and asks the real CoreDNS. The files are laid out as the kubelet would mount them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { configMap, corefile, deployment, dnsWorld } from '../support/coredns.js';
import { startCoreDns } from './support/dns.js';
import { temporaryFolder } from './support/processes.js';
import { describeWithTools } from './support/suite.js';

const NAME = 'db.corp.example';
const [USUAL, WANTED] = ['192.0.2.1', '192.0.2.2'];

describeWithTools('following the advice on a Corefile', ['coredns'], () => {
  const upstreams = {};
  const forwardTo = (address, zone = '.') => `forward ${zone} 127.0.0.1:${upstreams[address].port}`;

  beforeAll(async () => {
    for (const address of [USUAL, WANTED]) {
      upstreams[address] = await startCoreDns(
        temporaryFolder(),
        `template IN A {\nanswer "{{ .Name }} 0 IN A ${address}"\n}`,
      );
      await started(upstreams[address]);
    }
  });
  afterAll(() => Promise.all(Object.values(upstreams).map((upstream) => upstream.stop())));

  const started = (dns) => dns.waitFor('CoreDNS started', () => dns.output().includes('CoreDNS-'));

  /** The addresses of NAME and of another name, from a CoreDNS with these lines in its block, and these files. */
  async function answers(lines, files = {}, blocks?) {
    const folder = temporaryFolder();
    for (const [path, text] of Object.entries(files)) writeFileSync(join(folder, path), text);
    const dns = await startCoreDns(folder, lines.replaceAll('/etc/coredns', folder), blocks);
    onTestFinished(() => dns.stop());
    await started(dns);
    return [...(await dns.a(NAME)), ...(await dns.a('www.example.net'))];
  }

  function adviceOnOverride(zone) {
    const cluster = dnsWorld([deployment(), configMap(corefile('import custom/*.override'))]);
    return cluster.apply(configMap({ 'a.override': forwardTo(WANTED, zone) }, 'coredns-custom'))[0].fix;
  }

  test('a second catch-all forward works in place of the first', async () => {
    expect(adviceOnOverride('.')).toContain('Put it in place of the `forward` on line 5');
    expect(await answers(forwardTo(WANTED))).toEqual([WANTED, WANTED]);
  });

  test.each(['.', 'corp.example'])('a hidden forward for %s works in the block that is named', async (zone) => {
    const [, named] = /new block.*?`(\S+):53`/.exec(adviceOnOverride(zone));
    const block = (port) => `${named}:${port} {\nbind 127.0.0.1\n${forwardTo(WANTED, zone)}\n}\n`;
    expect(await answers(forwardTo(USUAL), {}, block)).toEqual([WANTED, USUAL]);
  });

  test('a hosts file is served once the volume has the item that is named', async () => {
    const hosts = 'hosts /etc/coredns/Hosts corp.example {\nfallthrough\n}';
    const data = { Corefile: corefile(hosts), Hosts: `${WANTED} ${NAME}\n` };
    const judge = (items) => {
      const volumes = [
        { name: 'config', configMap: { name: 'coredns', items: [{ key: 'Corefile', path: 'Corefile' }, ...items] } },
      ];
      return dnsWorld([deployment('1.11.3', {}, { volumes })]).apply(configMap(data));
    };
    const item = parse(/Add `(.*?)` to the volume's `items`/.exec(judge([])[0].fix)[1]);
    const lines = `${hosts}\n${forwardTo(USUAL)}`;

    expect(await answers(lines)).toEqual([USUAL, USUAL]);
    expect(await answers(lines, { [item.path]: data[item.key] })).toEqual([WANTED, USUAL]);
    expect(judge([item])).toEqual([]);
  });
});
