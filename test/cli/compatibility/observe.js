// What users can have built on, observed from the outside of a built checkout. Each observation is a list of
// one-line facts. A later release may add to a list, and must keep every fact that is in it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseObjects, postReview, projectRoot, reviewOf, run } from '../../e2e/support/index.js';
import { NAMESPACE, startServer, temporaryFolder } from '../../e2e/support/index.js';

export const FIXTURES = join(projectRoot, 'test/fixtures/compatibility');

const STATE = '--state inputs/cluster.yaml';
const TAKEN_OVER = `${STATE} --state inputs/takeover.yaml`;
const ETCD = `${STATE} --state inputs/etcd.yaml --state inputs/etcd-member.yaml`;
const COMMANDS = ['', 'check ', 'audit ', 'explain ', 'doctor ', 'serve ', 'etcd sans ', 'etcd verify ', 'etcd hosts '];
const RUNS = [
  'check inputs/takeover.yaml -o json',
  'check inputs/missing.yaml -o json',
  'check --no-such-flag',
  `check inputs/takeover.yaml ${STATE} -o sarif`,
  `check inputs/etcd.yaml inputs/opted-in.yaml ${STATE} --policy ttl.yaml -o json`,
  `check inputs/etcd.yaml inputs/opted-in.yaml ${STATE} --policy ttl.yaml -o yaml`,
  ...readdirSync(join(FIXTURES, 'policies')).map(
    (policy) => `check inputs/takeover.yaml ${STATE} --policy policies/${policy} -o json`,
  ),
  `audit ${STATE} -o json`,
  `audit ${TAKEN_OVER} -o json`,
  `audit ${TAKEN_OVER} -o openreports`,
  `explain 10.244.1.10 ${TAKEN_OVER} -o json`,
  `explain web.shop --from tenant ${STATE} -o json`,
  `explain wbe.shop --from tenant ${STATE} -o json`,
  'explain ptr-takeover -o json',
  `etcd sans data/etcd ${ETCD} -o cfssl`,
  `etcd verify inputs/peer.crt data/etcd ${ETCD} -o json`,
];

/** The runs whose baselines are kept: `check` and `audit` of one failing fixture of a rule. */
export const baselineRuns = (fixture) => [
  `check ../rules/${fixture} ${STATE} --ruleset 2`,
  `audit ${STATE} --state ../rules/${fixture} --ruleset 2`,
];

/** By name, functions from a checkout's folder to its facts. */
export const observations = {
  ...Object.fromEntries(COMMANDS.map((command) => [`dnsguard ${command}--help`, (root) => flags(root, command)])),
  ...Object.fromEntries(RUNS.map((args) => [`dnsguard ${args}`, (root) => outcome(root, args)])),
  'routes and metrics': served,
  'policy keys and ids': (root) => schemaFacts(readJson(join(root, 'policies/schema.json'))),
  'chart values': (root) => schemaFacts(readJson(join(root, 'manifests/chart/values.schema.json')), ['policy']),
  'the chart with its defaults': (root) => installed(root, []),
  'the chart with every value': (root) => installed(root, ['--values', 'every-value.yaml']),
};

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
export const mainOf = (root) => join(root, 'bundle/cli/main.js');
export const dnsguard = (root, args) =>
  run(process.execPath, [mainOf(root), ...args.split(' ')], {
    cwd: FIXTURES,
    env: { KUBECONFIG: '/nonexistent' },
    check: false,
  });

/** Each leaf of a value, as `path = value`, or as `path: type` where its path matches `mayChange`. */
function leaves(value, mayChange, path = '') {
  if (Array.isArray(value)) return value.flatMap((item) => leaves(item, mayChange, `${path}[]`));
  if (typeof value === 'object' && value !== null) {
    return Object.entries(value).flatMap(([key, child]) => leaves(child, mayChange, `${path}.${key}`));
  }
  return [mayChange.test(path) ? `${path}: ${typeof value}` : `${path} = ${value}`];
}

async function flags(root, command) {
  const { stdout } = await dnsguard(root, `${command}--help`);
  return stdout.split(/\n {2}(?=-)/).flatMap((entry) => {
    const option = entry.replace(/\s+/g, ' ');
    const [, short, long, value] = /^(?:(-\w), )?(--[-\w]+)( <)?/.exec(option) ?? [];
    if (!long) return [];
    const choices = /choices: ((?:"[^"]+",? ?)+)/.exec(option)?.[1].match(/[^", ]+/g) ?? [];
    const fallback = /default: ("[^"]+"|\d+)\)/.exec(option)?.[1];
    return [
      value ? `${long} VALUE` : long,
      ...(short ? [`${short} is ${long}`] : []),
      ...choices.map((choice) => `${long} ${choice}`),
      ...(fallback ? [`${long} defaults to ${fallback}`] : []),
    ];
  });
}

// Text for people, and whatever grows with the number of rules or differs from run to run.
const OUTPUT_MAY_CHANGE =
  /\.(message|fix|notes\[]|text|markdown|summary|why|role|reason|ruleIndex|seconds|nanos|driver\.(version|rules.*))$/;

async function outcome(root, args) {
  const { code, stdout } = await dnsguard(root, args);
  return [`exit status ${code}`, ...parseObjects(stdout).flatMap((object) => leaves(object, OUTPUT_MAY_CHANGE))];
}

async function served(root) {
  const caFile = join(temporaryFolder(), 'ca.crt');
  const args = ['--state', join(FIXTURES, 'inputs/cluster.yaml'), '--ca-out', caFile];
  const server = await startServer({ onStop() {} }, { main: mainOf(root), args });
  try {
    const facts = [];
    for (const [route, input] of Object.entries({ '/validate': 'takeover', '/mutate': 'etcd' })) {
      const [object] = parseObjects(readFileSync(join(FIXTURES, `inputs/${input}.yaml`), 'utf8'));
      for (const path of [route, `${route}/fail-open`]) {
        const response = await postReview(server.url + path, reviewOf(object), { ca: readFileSync(caFile) });
        facts.push(...leaves(response, /message|patch$|warnings|auditAnnotations/, `POST ${path} `));
      }
    }
    for (const path of ['/healthz', '/readyz']) facts.push(`GET ${path} ${(await fetch(server.opsUrl + path)).status}`);
    const metrics = await server.metrics();
    return [...facts, ...metrics.match(/^# TYPE dnsguard_.*|^dnsguard_\S+/gm)];
  } finally {
    await server.stop();
  }
}

/** Each key that a JSON Schema knows, and each value that it lists. It doesn't descend into the keys in `opaque`. */
function schemaFacts({ properties = {}, items, enum: choices = [] }, opaque = [], path = '') {
  return [
    ...choices.map((choice) => `${path} = ${choice}`),
    ...(items ? schemaFacts(items, opaque, `${path}[]`) : []),
    ...Object.entries(properties).flatMap(([key, child]) => [
      `${path}.${key}`,
      ...(opaque.includes(key) ? [] : schemaFacts(child, opaque, `${path}.${key}`)),
    ]),
  ];
}

// Names, what the values set, and a Deployment's selector, which no upgrade can change.
const INSTALL_MAY_CHANGE =
  /\/version$|\.image$|Probe|Seconds$|policy\.yaml$|ca\.crt$|rules\[]\.(expr|for|annotations.*)$/;

async function installed(root, args) {
  const chart = join(root, 'manifests/chart');
  const { stdout } = await run('helm', ['template', 'dnsguard', chart, '-n', NAMESPACE, ...args], { cwd: FIXTURES });
  return parseObjects(stdout).flatMap(({ kind, metadata, webhooks = [], spec }) => [
    ...leaves({ metadata, spec }, INSTALL_MAY_CHANGE, `${kind}/${metadata.name} `),
    ...webhooks.map(({ name, failurePolicy, timeoutSeconds }) =>
      failurePolicy === 'Fail' ? `${name} fails closed after ${timeoutSeconds} s` : `${name} fails open`,
    ),
  ]);
}
