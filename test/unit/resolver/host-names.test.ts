import { describe, expect, test } from 'vitest';
import { hostNamesInFile, hostNamesInValue } from '../../../src/dns/host-names.js';

const isForCluster = ({ sort }) => sort === undefined;
const names = (setting, value) =>
  hostNamesInValue(setting, value)
    .filter(isForCluster)
    .map(({ name }) => name);

describe('host names in a value', () => {
  test.each([
    ['URL', 'http://web:8080/path?q=1', ['web']],
    ['X', 'jdbc:postgresql://db.shop:5432/orders', ['db.shop']],
    ['X', 'postgresql+psycopg2://app:p@ss,1@db/orders', ['db']],
    ['X', 'postgres://$(USER):$(PASSWORD)@db:5432/x', ['db']],
    ['X', 'postgres://user:1234,a b@db/x', ['db']],
    ['DB_HOSTS', 'user:1234,x@a,b:5432', ['b']],
    ['', 'curl http://api:80 -d @file', ['api']],
    ['DSN', 'app:secret@tcp(db:3306)/orders', ['db']],
    ['X', 'dns:///web.shop:9000', ['web.shop']],
    ['X', 'web.shop.svc', ['web.shop.svc']],
    ['X', 'db-0.db.shop.svc.cluster.local.:5432', ['db-0.db.shop.svc.cluster.local.']],
    ['X', 'dnssrv+_grpc._tcp.store.shop.svc.cluster.local', ['_grpc._tcp.store.shop.svc.cluster.local']],
    ['X', 'dns+cache:11211', ['cache']],
    ['DB_HOST', 'db', ['db']],
    ['PGHOST', 'db', ['db']],
    ['SQL_HOSTNAME', 'blue-sql', ['blue-sql']],
    ['--redis-addr', 'redis:6379', ['redis']],
    ['dbHost', 'db', ['db']],
    ['KAFKA_BOOTSTRAP_SERVERS', 'a:9092, b:9092', ['a', 'b']],
    ['ZK_SERVERS', 'a:2181 b:2181', ['a', 'b']],
    ['VAULT_HOST', '1password.shop', ['1password.shop']],
    ['', 'until curl -s "telnet://db:27017"; do sleep 1; done', ['db']],
    ['UPSTREAM', 'rates.pay:80', ['rates.pay']],
    ['-serverendpoint', 'web:80', ['web']],
    ['X', '3scale.shop.svc', ['3scale.shop.svc']],
    ['', 'until curl -s "http://api:80/ready"; do sleep 1; done', ['api']],
  ])('%s=%s', (setting, value, expected) => expect(names(setting, value)).toEqual(expected));

  test.each([
    ['a bare label where no host is expected', 'MODE', 'primary'],
    ['a server without a port', 'APP_SERVER', 'nginx'],
    ["the pod's own name", 'HOSTNAME', 'web'],
    ['a switch', 'USE_HOST', 'true'],
    ['an address', 'DB_HOST', '10.0.0.1:5432'],
    ['an IPv6 address', 'URL', 'http://[fd00::1]:80'],
    ['a port', 'METRICS_ADDR', ':8080'],
    ['localhost', 'URL', 'http://localhost:80'],
    ['a public name', 'URL', 'https://api.example.com'],
    ['a bucket', 'URL', 's3://backups/db'],
    ['a socket', 'DOCKER_HOST', 'unix:///run/docker.sock'],
    ['a path', 'DB_HOST', 'run/postgres'],
    ['a variable in the name', 'URL', 'http://web.$(NAMESPACE).svc.cluster.local'],
    ['a variable before the name', 'X', '${POD}.db.shop.svc.cluster.local'],
    ['a quoted variable before the name', '', 'ping "$POD".db.shop.svc'],
    ['a quoted variable after the name', '', 'ping "db.shop.svc."$DOMAIN'],
    ['a quoted variable after a label', '', 'curl "http://db-"$N'],
    ['a template', 'X', 'http://{{ .Release.Name }}-db.shop.svc'],
    ['a placeholder for the host', 'URL', 'http://HOST:8080'],
    ['a placeholder for a label', 'X', 'db.NAMESPACE.svc.cluster.local'],
    ['a format', 'X', 'db-%d.db.shop.svc'],
    ['a wildcard', 'X', '*.db.shop.svc'],
    ['a suffix', 'X', 'shop.svc.cluster.local'],
    ['a list of exceptions', 'NO_PROXY', 'localhost,db.shop.svc'],
    ['a name to listen on', '--listen-address', 'web:80'],
    ['a name for a certificate', '--tls-server-name', 'db.shop.svc'],
    ["Elasticsearch's node names", 'ELASTICSEARCH_CLUSTER_MASTER_HOSTS', 'es-0'],
    ['a secret', 'DB_PASSWORD', 'http://hunter2'],
    ['a password with a slash', 'URL', 'postgres://app:12/34@db'],
    ['a user and a password with a comma', 'DB_HOST', 'user:1234,x@db'],
    ['a password with a semicolon', 'DB_HOST', 'user:p;secret;x@db:5432'],
    ['a password with a space', 'DB_HOST', 'user:1234 x@db'],
    ['a password with a quote', '', '--db-host=user:1234"x@db'],
    ['a password like a Service', '', 'run user:x,a.b.svc,y@db'],
    ['a comment', '', 'run # see http://wiki'],
  ])('finds none in %s', (_, setting, value) => expect(names(setting, value)).toEqual([]));

  test('tells what the setting says of them', () => {
    const roles = (setting, value) => hostNamesInValue(setting, value).map(({ name, role }) => `${name} ${role}`);
    expect(roles('ETCD_INITIAL_CLUSTER', 'a=http://a:2380,b=http://b:2380')).toEqual([
      'a etcd-member',
      'b etcd-member',
    ]);
    expect(roles('', 'etcd --initial-cluster a=http://a:2380 --proxy http://p')).toEqual([
      'a etcd-member',
      'p undefined',
    ]);
    expect(roles('--memberlist.join', 'ring:7946')).toEqual(['ring peer']);
    expect(roles('discovery.seed_hosts', 'es')).toEqual(['es peer']);
  });
});

describe('other names', () => {
  const others = (hosts) => hosts.map(({ name, sort }) => `${sort} ${name}`);

  test.each([
    ['UPSTREAM', 'rates.io:80', 'public rates.io'],
    ['URL', 'https://api.example.com/v1', 'public api.example.com'],
    ['X', 'web:80', 'guess web'],
    ['X', 'web.shop', 'guess web.shop'],
    ['NODE', 'rabbit@broker-0', 'guess broker-0'],
    ['X', 'hdfs://namenode/data', 'guess namenode'],
    ['PUBLIC_URL', 'http://web.shop', 'guess web.shop'],
    ['', 'until nc -z db:5432; do sleep 1; done', 'guess db'],
    ['DB_HOST', 'user:1234,x@db', 'guess db'],
    ['DB_HOST', 'user:p;a.b;x@db:5432', 'guess db'],
    ['', 'run user:x,a.b.svc,y@db', 'guess db'],
  ])('%s=%s', (setting, value, expected) => expect(others(hostNamesInValue(setting, value))).toEqual([expected]));

  test.each([
    ['MODE', 'primary'],
    ['NO_PROXY', 'db.shop,web:80'],
    ['SIDECAR_IMAGE', 'redis:7'],
    ['DB_PASS', 'web.shop'],
    ['X', '1.2.3'],
  ])('there is none in %s=%s', (setting, value) => expect(hostNamesInValue(setting, value)).toEqual([]));

  test("in a file, they are a setting's value or have a port", () => {
    const file = ['log.level = info', 'host: db', 'backend = web.shop', 'server cache:6379;', 'name: db'];
    expect(others(hostNamesInFile(file.join('\n')))).toEqual(['guess db', 'guess web.shop', 'guess cache']);
  });
});

test('a file gives its URLs and Service names, with their lines', () => {
  const file = [
    '# proxy_pass http://old;',
    'upstream pool {',
    '  server web.shop.svc.cluster.local:80;',
    '}',
    'proxy_pass http://pool;',
    'host: unused',
    '"url": "http://api:80/v1",',
    'advertised.listeners=CLIENT://placeholder:9092',
  ];
  expect(
    hostNamesInFile(file.join('\r\n'))
      .filter(isForCluster)
      .map(({ name, line }) => [name, line]),
  ).toEqual([
    ['web.shop.svc.cluster.local', 3],
    ['api', 7],
  ]);
});
