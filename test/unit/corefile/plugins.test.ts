import { describe, expect, test } from 'vitest';
import { CorefileError } from '../../../src/model/corefile/diagnostic.js';
import { buildOf } from '../../../src/model/corefile/image.js';
import { routeQuery } from '../../../src/model/corefile/route.js';
import { zonesOf } from '../../../src/model/corefile/zones.js';
import { read } from './support.js';

const starts = (line, version) => !(read(`. {; ${line}; }`, version) instanceof CorefileError);

describe('releases', () => {
  test.each([
    ['forward . 192.0.2.1 {; max_concurrent 9; }', '1.6.7', '1.6.8'],
    ['bind eth0', '1.8.3', '1.8.4'],
    ['rewrite name suffix a b answer auto', '1.8.3', '1.8.4'],
    ['forward a 192.0.2.1; forward . 192.0.2.1', '1.9.3', '1.9.4'],
    ['rewrite ttl a 5-30', '1.9.3', '1.9.4'],
    ['cache {; keepttl; }', '1.10.0', '1.10.1'],
    ['acl {; drop; }', '1.10.0', '1.10.1'],
    ['multisocket', '1.11.4', '1.12.0'],
    ['ready {; monitor continuously; }', '1.12.1', '1.12.2'],
    ['forward . dns.example', '1.14.3', '1.14.4'],
    ['kubernetes a {; upstream; }', '1.7.0', '1.6.9'],
    ['kubernetes a {; transfer to *; }', '1.8.0', '1.7.1'],
    ['header {; set ra; }', '1.12.4', '1.12.3'],
    ['forward .corp.example 192.0.2.1', '1.9.4', '1.9.3'],
    ['k8s_external a', '1.11.0', '1.10.1'],
  ])('%s fails on %s and loads on %s', (line, failing, loading) => {
    expect([starts(line, failing), starts(line, loading)]).toEqual([false, true]);
  });
});

describe('a refusal gives the line, the cause and the mended line', () => {
  test.each([
    ['health {; lameduck 5; }', 3, 'needs a duration', 'Write `lameduck 5s`.'],
    ['kubernetes a {; ttl 30s; }', 3, 'a whole number from 0 to 3600', 'Write `ttl 30`.'],
    ['kubernetes a {; fallthru; }', 3, 'not an option of `kubernetes`', 'Write `fallthrough` in its place.'],
    ['kubernetes a {; labels a!=b; }', 3, 'not a label selector', 'notin'],
    ['proxy . /etc/resolv.conf', 2, 'removed in CoreDNS 1.5', 'Write `forward . /etc/resolv.conf`.'],
    ['foward . 192.0.2.1', 2, 'not a plugin', 'Write `forward . 192.0.2.1`.'],
    ['forward . 192.0.2.1, 192.0.2.2', 2, 'not an IP address', 'Write `forward . 192.0.2.1 192.0.2.2`.'],
    ['health :8080,', 2, "can't listen", 'Write `health :8080`.'],
    ['prometheus 9153', 2, 'an address and a port', 'Write `prometheus :9153`.'],
    ['log; a.example:53 {; log; }', 3, 'is inside another', 'Close the block above'],
    ['hosts; errors; hosts', 4, 'line 2 has it too', 'Merge the two'],
    ['template IN A {; match ^(?!x); }', 3, 'not a regular expression', 'RE2'],
    ['template IN A {; answer "{{ Name }} A 192.0.2.1"; }', 3, 'no function `Name`', '{{ .Name }}'],
    ['rewrite name regex a {1}.b', 2, 'more groups', 'parentheses'],
  ])('%s', (text, line, message, fix) => {
    const error = read(`. {; ${text}; }`);
    expect([error.place.line, error.message, error.fix]).toEqual([
      line,
      expect.stringContaining(message),
      expect.stringContaining(fix),
    ]);
  });

  test.each(['(?P<a>x)(?i)y', '\\pL+\\z', '[[:alpha:]]', '(a+)+$'])("the pattern %s is Go's", (pattern) => {
    expect(starts(`template IN A {; match ${pattern}; }`, '1.11.3')).toBe(true);
  });
});

test.each([
  ['10.0.0.0/8', ['10.in-addr.arpa.']],
  ['10.1.2.3/15', ['0.10.in-addr.arpa.', '1.10.in-addr.arpa.']],
  ['0.0.0.0/0', ['in-addr.arpa.']],
  ['fd00::/7', ['c.f.ip6.arpa.', 'd.f.ip6.arpa.']],
  ['dns://Corp.Example:53', ['corp.example.']],
  ['a..b', []],
])('the zones of %s', (text, zones) => expect(zonesOf([text])).toEqual(zones));

describe('routes', () => {
  const route = (text, name, query = {}, version?) => routeQuery(read(text, version), { name, type: 'A', ...query });

  test('the longest zone on the port takes the query', () => {
    const text = '. {; whoami; }; b.example {; whoami; }; a.b.example:54 {; whoami; }';
    expect(['A.b.example', 'ab.example'].map((name) => route(text, name).zone)).toEqual(['b.example.', '.']);
    expect(route(text, 'x.example', { port: 54 })).toMatchObject({ server: undefined, handler: { kind: 'none' } });
  });

  test("plugins come in CoreDNS's order, and not in the file's", () => {
    const text =
      '. {; forward . 192.0.2.1; hosts {; 192.0.2.7 db.b; 2001:db8::7 db.b; fallthrough; }; rewrite name regex (.*)\\.a\\.$ {1}.b; }';
    expect(route(text, 'db.a')).toMatchObject({
      rewrites: [{ from: 'db.a.', to: 'db.b.', restoresAnswer: false }],
      handler: { kind: 'hosts', answers: ['192.0.2.7'] },
    });
    expect(route(text, '7.2.0.192.in-addr.arpa', { type: 'PTR' }).handler.answers).toEqual(['db.b.']);
    expect(route(text, 'web.a').handler.kind).toBe('forward');
  });

  test('a rule that stops hides the later ones, whatever it changes', () => {
    const names = ['stop', 'continue'].map(
      (mode) => route(`. {; rewrite ${mode} ttl a 5; rewrite name a b; }`, 'a').name,
    );
    expect(names).toEqual(['a.', 'b.']);
  });

  test('kubernetes says who is next where it falls through', () => {
    const text = '. {; kubernetes a b {; fallthrough b; }; forward . 192.0.2.1 {; except x.b; }; }';
    expect(['s.a', 's.b', 'x.b'].map((name) => route(text, name).handler.next?.kind)).toEqual([
      undefined,
      'forward',
      'none',
    ]);
  });

  test('an acl is certain only if all clients fare alike', () => {
    const text = '. {; acl {; allow net 10.0.0.0/8; block; }; forward . 192.0.2.1; }';
    const outcomes = [['10.1.1.1'], ['172.16.0.1'], ['10.1.1.1', '172.16.0.1'], []].map((clients) => {
      const { handler, doubts } = route(text, 'a', { clients });
      return doubts[0]?.about ?? handler.kind;
    });
    expect(outcomes).toEqual(['forward', 'none', 'acl', 'acl']);
  });

  test('acl sees the rewritten name since 1.14.2', () => {
    const text = '. {; acl b {; block; }; rewrite name a b; forward . 192.0.2.1; }';
    expect(['1.14.1', '1.14.2'].map((version) => route(text, 'a', {}, version).handler.kind)).toEqual([
      'forward',
      'none',
    ]);
  });

  test('a view leaves the route in doubt', () => {
    const { handler, doubts } = route('. {; view v {; expr true; }; whoami; }; . {; forward . 192.0.2.1; }', 'a');
    expect([handler.kind, doubts[0].about]).toEqual(['forward', 'view']);
  });
});

test.each([
  ['registry.k8s.io/coredns/coredns:v1.11.3', '1.11.3'],
  ['k8s.gcr.io/coredns:1.6.7', '1.6.7'],
  ['mirror.example:5000/coredns/coredns:1.12.0@sha256:00', '1.12.0'],
  ['rancher/mirrored-coredns-coredns:1.10.1', '1.10.1'],
  ['rancher/hardened-coredns:v1.11.1-build20240305', '1.11.1'],
  ['602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/coredns:v1.11.4-eksbuild.2', '1.11.4'],
  ['mcr.microsoft.com/oss/kubernetes/coredns:v1.9.4-hotfix.20240704', '1.9.4'],
  ['coredns/coredns:latest', undefined],
  ['coredns/coredns:1.11.3-gateway', undefined],
  ['registry.example/team/coredns:1.11.3', undefined],
  ['quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:00', undefined],
  ['registry.k8s.io/dns/k8s-dns-node-cache:1.26.4', undefined],
])('the image %s is release %s', (image, version) => expect(buildOf(image).version).toBe(version));
