import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { Catalog } from '../../src/engine/catalog.js';
import { knownIds, loadPolicy } from '../../src/engine/policy.js';
import { changesOf } from '../../src/engine/request.js';
import { failsClosed, validate } from '../../src/engine/validate.js';
import { namespacesOpenTo } from '../../src/policy/grants.js';
import { matchesAny } from '../../src/policy/matching.js';
import { modeOf } from '../../src/policy/modes.js';
import { parsePolicy } from '../../src/policy/parse.js';
import { buildPolicy } from '../../src/policy/policy.js';
import { ptrTakeover } from '../../src/rules/ptr/ptr-takeover.js';
import { caseCluster, NOW, outcomes, verdictOf, world } from '../support/engine.js';
import { endpoints, pod } from '../support/objects.js';

const reason = 'test';
const takeover = endpoints('tenant/x', ['10.244.1.10']);
const verdict = (policy, object = takeover, user = 'alice') =>
  verdictOf(world(caseCluster(), policy).apply(object, user));

describe('reading a policy', () => {
  const folder = mkdtempSync(join(tmpdir(), 'dnsguard-policy-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const saved = (bytes) => {
    writeFileSync(join(folder, 'policy.yaml'), bytes);
    return loadPolicy(join(folder, 'policy.yaml'));
  };

  test('default.yaml spells out the built-in policy', async () => {
    expect(await loadPolicy('policies/default.yaml')).toEqual(buildPolicy());
  });

  test('audit.yaml enforces nothing, and strict.yaml quarantines', async () => {
    expect(await loadPolicy('policies/audit.yaml')).toMatchObject({ mode: 'audit' });
    expect((await loadPolicy('policies/audit.yaml')).quarantine).toEqual({});
    expect(await loadPolicy('policies/strict.yaml')).toMatchObject({ mode: 'strict', quarantine: { enabled: true } });
  });

  test.each([
    ['mood: warn', 'p.yaml:2:1: mood: unknown key; expected one of version, ruleset, clusterDomain, mode,'],
    ['ruleset: "2"', 'p.yaml:2:1: ruleset: must be one of 1, 2, 3, latest, without quotes'],
    ['mode:\u00a0warn\nruleset: 2', 'replace the no-break spaces with plain ones'],
    ['mode: loud', 'p.yaml:2:1: mode: must be one of strict, enforce, warn, audit, off'],
    ['rules:\n  ptr-takover: warn', 'p.yaml:3:3: rules.ptr-takover: unknown key; expected one of ptr-takeover,'],
    ['mutations: {ttl: false}', 'p.yaml:2:13: mutations.ttl: unknown key'],
    [
      'exemptions:\n- {users: [a], reason: r, rules: [nope]}',
      'p.yaml:3:35: exemptions[0].rules[0]: must be one of ptr-',
    ],
    ['exemptions:\n- users: [a]', 'p.yaml:3:3: exemptions[0]: needs the key "reason"'],
    [
      'exemptions:\n- reason: r',
      'p.yaml:3:3: exemptions[0]: must be limited to some namespaces, names, users or groups',
    ],
    ['exemptions:\n- reason: r\n  names: [a]\n  users:', 'p.yaml:5:3: exemptions[0].users: must be a list'],
    ['exemptions:\n- {users: [a], reason: r, expires: 2030-02-30}', 'exemptions[0].expires: must be a date such as'],
    ['exemptions:\n- {users: [a], reason: r, expires: soon}', 'exemptions[0].expires: must be a date such as'],
    ['grants:\n- {namespaces: [a], reason: r}', 'p.yaml:3:3: grants[0]: must be a grant of either cidrs or pods'],
    [
      'podNetwork:\n  cidrs:\n  - 10.0.0.0/8\n  - 10.0/8',
      'p.yaml:5:5: podNetwork.cidrs[1]: must be an IP address or a CIDR',
    ],
    ['dnsService: {name: dns}', 'p.yaml:2:1: dnsService: must be given both a namespace and a name'],
    ['etcd: {peerCertSANs: [Etcd.Example.]}', 'etcd.peerCertSANs[0]: must be a lower-case name'],
    [
      'serviceAnnotations:\n- annotations: {a b: c}',
      'p.yaml:3:17: serviceAnnotations[0].annotations.a b: must be a valid',
    ],
    ['serviceAnnotations:\n- annotations: {a/ttl: 60}', 'serviceAnnotations[0].annotations.a/ttl: must be a string'],
    ['serviceAnnotations:\n- annotations: [a]', 'serviceAnnotations[0].annotations: must be a mapping'],
    [
      'grants:\n- {pods: {namespace: a, selector: {matchLabels: {app: }}}, namespaces: [a], reason: r}',
      'matchLabels.app: must be a string',
    ],
    ['mode: warn\nmode: off', 'p.yaml:3:1: Map keys must be unique'],
    ['mode: warn\n---\nmode: off', 'a policy is a single YAML document'],
    ['rules: *nowhere', 'Unresolved alias'],
  ])('refuses %j', (body, message) => {
    expect(() => parsePolicy(`version: 1\n${body}\n`, 'p.yaml', knownIds)).toThrow(message);
  });

  test.each([
    ['version: "1"', true],
    ['version: "2"', false],
    ['version: 1\nruleset: "7"', false],
    ['version: 1\nclusterDns: {version: "1"}', false],
    ['version: 1\netcd: {metricsPorts: ["2381"]}', true],
  ])('blames the quotes in %j only if they are at fault', (text, areAtFault) => {
    expect(() => parsePolicy(text, 'p.yaml', knownIds)).toThrow(
      areAtFault ? /, without quotes$/ : /must be (?!.*quotes)/,
    );
  });

  test('refuses an empty file, a later version, a missing file and a huge one', async () => {
    await expect(saved('')).rejects.toThrow('policy.yaml:1:1: the policy: needs the key "version"');
    await expect(saved('version: 2')).rejects.toThrow('version: must be the number 1');
    await expect(loadPolicy(join(folder, 'absent.yaml'))).rejects.toThrow(
      'absent.yaml: cannot read the policy: ENOENT',
    );
    await expect(saved(`version: 1\n#${'x'.repeat(2 ** 20)}`)).rejects.toThrow('at most 1 MiB');
  });

  const text = 'version: 1\r\nmode: warn\r\ngrants:\r\n';
  test.each([
    ['CRLF and a byte-order mark', Buffer.from(`\ufeff${text}`)],
    ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
    ['JSON', '{"version": 1, "mode": "warn"}'],
    ['separators around it', `---\n${text}---\n`],
  ])('reads %s', async (_, bytes) => expect(await saved(bytes)).toEqual(buildPolicy({ mode: 'warn' })));

  test('reads the `false` that Helm makes of `off`', () => {
    const policy = parsePolicy('{version: 1, mode: false, rules: {ptr-takeover: false}}', 'p.yaml', knownIds);
    expect(policy).toMatchObject({ mode: 'off', rules: { 'ptr-takeover': 'off' } });
  });
});

describe('modes', () => {
  test.each([
    ['strict', 'deny', 'deny'],
    ['enforce', 'deny', 'warn'],
    ['warn', 'warn', 'warn'],
    ['audit', 'audit', 'audit'],
    ['off', 'allow', 'allow'],
  ])('%s', (mode, error, warning) => {
    expect([verdict({ mode }), verdict({ mode }, endpoints('tenant/x', ['10.10.10.10']))]).toEqual([error, warning]);
  });

  test('the most specific setting wins', () => {
    const policy = buildPolicy({
      mode: 'warn',
      rules: { a: 'strict', b: 'off' },
      overrides: [
        { namespaces: ['team-x'], rules: { b: 'enforce' } },
        { namespaces: ['team-*'], mode: 'audit' },
      ],
    });
    const modes = (namespace) => ['a', 'b', 'c'].map((rule) => modeOf(policy, rule, namespace));
    expect(modes('other')).toEqual(['strict', 'off', 'warn']);
    expect(modes('team-y')).toEqual(['audit', 'off', 'audit']);
    expect(modes('team-x')).toEqual(['audit', 'enforce', 'audit']);
  });

  test.each([
    ['a*', 'a', true],
    ['a*a', 'a', false],
    ['*:b:*', 'a:b:c', true],
    ['*:b:*', 'a:c:c', false],
    ['a*c', 'abcd', false],
    ['a*c', 'xabc', false],
    ['a.c', 'abc', false],
  ])('pattern %s on %s', (pattern, text, matched) => expect(matchesAny([pattern], text)).toBe(matched));
});

describe('exemptions', () => {
  const exact = {
    rules: ['ptr-takeover'],
    namespaces: ['ten*'],
    kinds: ['Endpoints'],
    names: ['x'],
    users: ['alice'],
    reason,
  };

  test.each([
    [{}, 'allow'],
    [{ expires: '2030-06-15' }, 'allow'],
    [{ expires: '2030-06-14' }, 'deny'],
    [{ rules: ['ptr-squatting'] }, 'deny'],
    [{ namespaces: ['shop'] }, 'deny'],
    [{ kinds: ['Service'] }, 'deny'],
    [{ names: ['y'] }, 'deny'],
    [{ users: ['bob'] }, 'deny'],
    [{ groups: ['restorers'] }, 'deny'],
  ])('with %j: %s', (changed, expected) => expect(verdict({ exemptions: [{ ...exact, ...changed }] })).toBe(expected));

  test('one for a group holds for its members, and its use is reported', () => {
    const { context } = world(caseCluster(), { exemptions: [{ groups: ['restorers'], reason }] });
    const [change] = changesOf(
      { operation: 'CREATE', object: takeover, user: { username: 'a', groups: ['restorers'] } },
      context.policy,
    );
    expect(validate([change], context)).toMatchObject({ findings: [], exempted: [{ rule: 'ptr-takeover', reason }] });
    expect(failsClosed(change, context)).toBe(false);
  });

  test.each([{ users: ['*'] }, { groups: ['*'] }])('%j does not blind the audit', (writers) => {
    expect(world(caseCluster(), { exemptions: [{ ...writers, reason }] }).audit()).toEqual(world().audit());
  });
});

describe('grants', () => {
  const range = { cidrs: ['10.244.1.0/28'], namespaces: ['tenant'], reason };
  const pods = { pods: { namespace: 'shop', selector: { matchLabels: { app: 'db' } } }, namespaces: ['*'], reason };
  const named = endpoints('tenant/x', ['10.244.1.10=a']);

  test.each([
    [range, takeover, 'allow'],
    [range, named, 'deny'],
    [{ ...range, hostnames: true }, named, 'allow'],
    [{ ...range, cidrs: ['10.244.1.16/28'] }, takeover, 'deny'],
    [{ ...range, namespaces: ['other'] }, takeover, 'deny'],
    [{ ...range, users: ['bob'] }, takeover, 'deny'],
    [{ ...range, expires: '2030-01-01' }, takeover, 'deny'],
    [pods, takeover, 'allow'],
    [pods, named, 'deny'],
    [pods, endpoints('tenant/x', ['10.244.1.20']), 'deny'],
    [{ ...pods, pods: { namespace: 'monitoring' } }, takeover, 'deny'],
  ])('%j', (grant, object, expected) => expect(verdict({ grants: [grant] }, object)).toBe(expected));

  test("Knative's controller may list its activator, unnamed, beside other grants", () => {
    const controller = 'system:serviceaccount:knative-serving:controller';
    const activator = pod('knative-serving/activator-1', '10.244.2.8', { labels: { app: 'activator' } });
    const write = (entry, user, policy = { grants: [range] }) =>
      outcomes(world([activator], policy).apply(endpoints('tenant/x', [entry]), user));
    expect(write('10.244.2.8', controller)).toEqual([]);
    expect(write('10.244.2.8=a', controller)).toEqual(['deny ptr-takeover']);
    expect(write('10.244.2.8', 'alice')).toEqual(['deny ptr-takeover']);
    expect(write('10.244.2.8', controller, { builtInGrants: false })).toEqual(['deny ptr-takeover']);
    expect(world([activator, endpoints('tenant/x', ['10.244.2.8'])]).audit()).toEqual([]);
  });

  test('a fresh read covers the namespaces that grant to the writer', () => {
    const claimant = { namespace: 'tenant', user: { username: 'alice', groups: [] }, now: NOW };
    expect(namespacesOpenTo(buildPolicy({ grants: [pods] }), claimant)).toEqual(['tenant', 'shop']);
  });
});

test.each([
  ['enforce', true, true],
  ['warn', true, false],
  ['enforce', undefined, false],
])('a bug in a rule (mode %s, failClosed %s) refuses the write: %s', (mode, failClosed, refuses) => {
  const error = new Error('bug');
  const check = () => {
    throw error;
  };
  const changes = changesOf({ operation: 'CREATE', object: takeover }, buildPolicy());
  const { failures } = validate(changes, world([], { mode }).context, {
    catalog: new Catalog([{ ...ptrTakeover, failClosed, check }]),
  });
  expect(failures).toEqual([{ id: 'ptr-takeover', error, failClosed: refuses }]);
});
