// Corefiles as people leave them: the stock one, with lines added and then some slips.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';

export const STOCK = readFileSync(new URL('../fixtures/corefiles/stock.corefile', import.meta.url), 'utf8');

/** Each is right on some release. A semicolon stands for a line break. */
const PLUGINS = [
  'log',
  'log . {;class denial error;}',
  'log corp.example "{remote} {name}"',
  'debug',
  'bufsize 1232',
  'minimal',
  'any',
  'local',
  'metadata',
  'cancel 5s',
  'nsid pod',
  'chaos',
  'whoami',
  'root /etc',
  'pprof :6053 {;block 1;}',
  'dns64 {;prefix 64:ff9b::/96;translate_all;}',
  'autopath @kubernetes',
  'bind 0.0.0.0',
  'bind 127.0.0.1',
  'multisocket 2',
  'header {;response set ra;}',
  'timeouts {;read 5s;idle 10s;}',
  'transfer {;to *;}',
  'k8s_external corp.example {;ttl 10;apex dns;}',
  'file /nowhere/corp.db corp.example {;reload 30s;}',
  'hosts {;192.0.2.7 db.corp.example;ttl 60;reload 15s;fallthrough;}',
  'hosts /dev/null corp.example {;192.0.2.7 db.corp.example;no_reverse;}',
  'acl {;allow net 10.0.0.0/8 127.0.0.1;block;}',
  'acl corp.example {;filter type AAAA;block type ANY net 192.0.2.0/24;}',
  'template ANY AAAA {;rcode NOERROR;}',
  'template IN A corp.example {;match "^(?P<host>[a-z]+)\\.corp\\.example\\.$";answer "{{ .Name }} 60 IN A 192.0.2.7";fallthrough;}',
  'rewrite name db.corp.example web.shop.svc.cluster.local',
  'rewrite stop name suffix .corp.example .shop.svc.cluster.local answer auto',
  'rewrite stop {;name regex (.*)\\.corp\\.example {1}.shop.svc.cluster.local;answer name (.*)\\.shop\\.svc\\.cluster\\.local {1}.corp.example;}',
  'rewrite continue ttl regex (.*)\\.corp\\.example 30',
  'rewrite type ANY HINFO',
  'rewrite continue edns0 subnet set 24 56',
  'forward corp.example 192.0.2.54',
  'import custom/*.override',
];

/** In place of the stock line or block of the same plugin. */
const VARIANTS = [
  'forward . 192.0.2.53 192.0.2.54:53 {;policy sequential;max_fails 3;health_check 5s no_rec;expire 10s;}',
  'forward . /etc/resolv.conf {;max_concurrent 1000;prefer_udp;except corp.example;}',
  'forward . {$UPSTREAM} {;force_tcp;next NXDOMAIN;}',
  'forward . tls://192.0.2.53 {;tls_servername dns.example;}',
  'forward . 10.96.0.10',
  'cache 30 {;success 9984 30 5;denial 9984 5;prefetch 10 1m 10%;serve_stale 1h;}',
  'cache 60 cluster.local {;disable denial cluster.local;servfail 5s;keepttl;}',
  'errors {;consolidate 5m ".* i/o timeout$";}',
  'reload 10s 2s',
  'ready :8181',
  'health :8080',
  'loadbalance round_robin',
  'kubernetes cluster.local 10.96.0.0/12 {;pods verified;endpoint_pod_names;ignore empty_service;fallthrough;}',
  'kubernetes cluster.local {;namespaces shop kube-system;ttl 5;noendpoints;}',
];

const BLOCKS = [
  'corp.example:53 {;errors;cache 30;forward . 192.0.2.54;}',
  'lab.example, 192.0.2.0/25 {;loop;forward . 192.0.2.54;}',
  'svc.cluster.local:53 {;forward . 192.0.2.54;}',
  '.:5353 {;whoami;}',
  '(common) {;errors;cache 10;};test.example:{$DNS_PORT} {;import common;forward . 192.0.2.54;}',
  'import custom/*.server',
];

const WORDS = [
  ...['{', '}', '.', '0', '-1', '30', '30s', '1d', '99999', 'true', '*', '""', '"', '#', ',', ':53', ':99999', '8080'],
  ...['fallthrough', 'upstream', 'proxy', 'import', 'forward', 'name', 'regex', 'answer', 'net', 'type', 'IN', 'A'],
  ...['cluster.local', '*.corp.example', '192.0.2.300', '10.0.0.0/33', '/nowhere', '{$UNSET}', '(', '(?=x)', '{2}'],
];

const linesOf = (text) => text.split(';');
const pick = (items, index) => items[index % items.length];

/** Each takes the lines, a line's number, and two more numbers to choose with. */
const withWords = (edit) => (lines, at, a, b) => {
  const words = lines[at].trim().split(' ');
  return lines.toSpliced(at, 1, edit(words, a % words.length, b).join(' '));
};
const SLIPS = [
  (lines, at) => lines.toSpliced(at, 1),
  (lines, at) => lines.toSpliced(at, 0, lines[at]),
  (lines, at, a) => lines.toSpliced(at, 1).toSpliced(a % lines.length, 0, lines[at]),
  (lines, at) => lines.toSpliced(at, 2, lines.slice(at, at + 2).join(' ')),
  (lines, at, a) => lines.toSpliced(at, 0, ...linesOf(pick([...PLUGINS, ...VARIANTS, ...BLOCKS], a))),
  withWords((words, i) => words.toSpliced(i, 1)),
  withWords((words, i, b) => words.toSpliced(i, 1, pick(WORDS, b))),
  withWords((words, i, b) => words.toSpliced(i + 1, 0, pick(WORDS, b))),
  withWords((words, i) => words.toSpliced(i, 0, '\n')),
  withWords((words, i) => words.toSpliced(i, 2, words.slice(i, i + 2).join(''))),
  withWords((words, i) => words.with(i, words[i].toUpperCase())),
  withWords((words, i, b) => words.with(i, [...words[i]].toSpliced(b % (words[i].length || 1), 1).join(''))),
  withWords((words, i, b) => words.with(i, words[i] + pick([';', ',', ':', '.', 's'], b))),
];

function withVariant(text, variant) {
  const [plugin] = variant.split(' ');
  const stock = new RegExp(`^ *${plugin}\\b(.*\\{\\n[^}]*\\}|.*)`, 'm');
  return text.replace(stock, () => linesOf(variant).join('\n'));
}

const number = fc.noBias(fc.nat(9999));
const some = (items, maxLength) => fc.uniqueArray(fc.noBias(fc.constantFrom(...items)), { maxLength });

export const editedCorefiles = fc
  .record({
    variants: some(VARIANTS, 2),
    plugins: some(PLUGINS, 2),
    blocks: some(BLOCKS, 1),
    slips: fc.array(fc.tuple(number, number, number, number), { maxLength: 2 }),
  })
  .map(({ variants, plugins, blocks, slips }) => {
    const stock = variants.reduce(withVariant, STOCK).trimEnd().split('\n');
    const right = [...stock.toSpliced(-1, 0, ...plugins.flatMap(linesOf)), ...blocks.flatMap(linesOf)];
    const lines = slips.reduce((text, [slip, at, a, b]) => pick(SLIPS, slip)(text, at % text.length, a, b), right);
    return `${lines.join('\n')}\n`;
  });
