// Finds the host names in an environment variable, an argument or a configuration file. It would rather miss a name
// than invent one, and it returns nothing else of the text, which may hold a password.
import { hasPublicSuffix } from './public-suffixes.js';

export interface HostName {
  /** In lower case, with its final dot if it has one. */
  readonly name: string;
  /** What the setting's name says of the host: that it is one of etcd's members, or a peer to join. */
  readonly role: 'etcd-member' | 'peer' | undefined;
}

/** Schemes whose authority is a host. That of `s3://` or `spiffe://` is not. */
const NETWORK_SCHEMES = new Set(
  `http https h2c ws wss tcp udp tls ssl grpc grpcs dns ftp sftp ldap ldaps smtp smtps postgres postgresql mysql mariadb
  sqlserver clickhouse mongodb redis rediss memcached amqp amqps nats mqtt mqtts kafka pulsar bolt neo4j thrift spark
  gcomm`.split(/\s+/),
);

// These are matched against a setting's name in the form `db_host`.
const HOLDS_HOST = /(host|hosts|_hostname|addr|address|addresses)$/;
const HOLDS_HOST_WITH_PORT = /(^|_)(servers?|brokers?|endpoints?|urls?|uris?|seeds?|peers?|nodes|join|upstream)$/;
const IS_NOT_LOOKED_UP = new RegExp(
  '(^|_)(no_?proxy|bind|listen|allow(ed)?|trusted|virtual|vhosts?|public|external|origins?|cors|redirect|issuer|audiences?' +
    '|sans?|sni|server_?name|(dns|alt|common)_names?|suffix|regexp?|pattern|header|cluster_master)(_|$)|(password|secret|token|key)$',
);
const LISTS_ETCD_MEMBERS = /(^|_)initial_cluster$/;
const LISTS_PEERS = /(^|_)(join|seeds?|peers?|gossip|memberlist|members)(_|$)/;

// Most values have no sign of a host, in themselves or in their setting's name, and need no closer look.
const MAY_SHOW_HOST = /[:=(+]|--|\.svc/;
const MAY_HOLD_HOST = /(host(s|name)?|addr(ess(es)?)?)$/i;

const LABEL = '[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?';
const HOST_AND_PORT = new RegExp(`^((?:_${LABEL}\\.){0,2}${LABEL}(?:\\.${LABEL})*\\.?)(:\\d+)?$`);
const SERVICE_NAME = /^([^.]+\.){2,4}svc(\.[^.]|$)/;
/** Thanos, Loki and Mimir say in a prefix how to look a name up. */
const LOOKUP_PREFIX = /^dns(srv|srvnoa)?\+/;
const COMMENT = /^\s*(#|\/\/|;|<!--)/;
const MAX_WORD_LENGTH = 260;

/** Words that stand in a host's place, and names that a cloud's own search domain completes. */
const NOT_HOSTS = new Set(
  `localhost true false yes no on off none null nil auto all any default disabled unset changeme host hostname example
  unix metadata instance-data`.split(/\s+/),
);

/** The host names in the value of a variable or a flag. */
export function hostNamesInValue(setting: string, value: string): HostName[] {
  if (!MAY_SHOW_HOST.test(value) && !MAY_HOLD_HOST.test(setting)) return [];
  const outer = normalize(setting);
  if (IS_NOT_LOOKED_UP.test(outer)) return [];
  // Items are set apart by commas, or by spaces where they have ports. Other spaces make it a script or a sentence.
  const isList = !/[^,;\s\d]\s[^,;]|\n./.test(value);
  return linesOf(value).flatMap((line) => inLine(line, outer, isList));
}

/** Files are full of defaults that are never used, so only URLs and names with `.svc` count there. */
export function hostNamesInFile(text: string): (HostName & { readonly line: number })[] {
  // nginx and its kin put the name of an `upstream` block where a URL has its host.
  const upstreams = new Set([...text.matchAll(/\bupstream[ \t]+"?([-\w.]+)"?\s*\{/g)].map(([, name]) => name));
  return linesOf(text)
    .flatMap((line, index) => inLine(line, '', false).map((host) => ({ ...host, line: index + 1 })))
    .filter(({ name }) => !upstreams.has(name));
}

/** A comment becomes an empty line. */
function linesOf(text: string): string[] {
  return text.split('\n').map((line) => (COMMENT.test(line) ? '' : line));
}

/** `isList` says that the line is nothing but the values of `outer`. Otherwise it is a script, or part of a file. */
function inLine(line: string, outer: string, isList: boolean): HostName[] {
  if (!isList && !/:\/\/|\.svc|@tcp\(|dns\w*\+/.test(line)) return [];
  const found: HostName[] = [];
  let setting = outer;
  let role = roleOf(outer);
  // Where the line is one value, a space before an @ may be part of a password.
  const at = isList || /^[-+:\w]+:\/\//.test(line) ? Math.max(line.lastIndexOf('@'), 0) : 0;
  const joined = line.slice(0, at).replace(/\s/g, ',') + line.slice(at);
  for (const word of joined.split(/\s+/).flatMap(wordsOf)) {
    if (word === '#') break;
    const [, key, value = word] = /^([-\w.]+)(?:=|:$|(?<=^--[-\w.]+)$)(.*)$/.exec(word) ?? [];
    if (key !== undefined) {
      setting = normalize(key);
      role = roleOf(setting) ?? (key.startsWith('-') ? undefined : role);
    }
    const name = IS_NOT_LOOKED_UP.test(setting) ? undefined : hostOf(value, isList ? setting : '');
    if (name !== undefined) found.push({ name, role });
  }
  return found;
}

/** Splits a list, without any user and password. A variable stays attached, and so spoils the name around it. */
function wordsOf(text: string): string[] {
  const [, ofGoMysql] = /@tcp\(([^()]{1,260})\)/.exec(text) ?? [];
  if (ofGoMysql !== undefined) return [`tcp://${ofGoMysql}`];
  const [start, end] = [text.indexOf('://') + 3, text.lastIndexOf('@')];
  const hasUser = start > 2 && end > start;
  if (hasUser && text.slice(start, end).includes('/')) return [];
  // Without a scheme there is no telling where they start, or that a host follows. Only a flag's name is kept.
  const before = hasUser ? text.slice(0, start) : end < 0 ? '' : `${/^-[-\w.]+=/.exec(text)?.[0] ?? ''}@`;
  return (before + text.slice(end + 1))
    .split(/[,;[\]]|["'](?!\$)/)
    .map((word) => word.slice(0, 2 * MAX_WORD_LENGTH))
    .filter(Boolean);
}

function hostOf(value: string, setting: string): string | undefined {
  const [, scheme, rest = value] = /^(?:jdbc:)?([a-z0-9]+)(?:\+[a-z0-9]+)?:\/\/\/?(.*)$/i.exec(value) ?? [];
  if (scheme !== undefined && !NETWORK_SCHEMES.has(scheme.toLowerCase())) return undefined;
  if (scheme !== 'dns' && value.includes(':///')) return undefined;
  const [authority = ''] = rest.replace(LOOKUP_PREFIX, '').split(/[/?]/, 1);
  const [, name, port] = (authority.length <= MAX_WORD_LENGTH && HOST_AND_PORT.exec(authority)) || [];
  if (name === undefined || NOT_HOSTS.has(name) || isNumber(name, port)) return undefined;
  if (SERVICE_NAME.test(name)) return name;
  const isHost =
    scheme !== undefined ||
    LOOKUP_PREFIX.test(value) ||
    (port === undefined
      ? HOLDS_HOST.test(setting) && authority === value
      : HOLDS_HOST.test(setting) || HOLDS_HOST_WITH_PORT.test(setting));
  return isHost && !hasPublicSuffix(name) ? name : undefined;
}

/** An IPv4 address, a port or a duration. A Service's name may start with a digit, too. */
function isNumber(name: string, port: string | undefined): boolean {
  return /(^|\.)\d+\.?$/.test(name) || (port === undefined && /^\d+[a-z]{1,2}$/.test(name));
}

function roleOf(setting: string): HostName['role'] {
  if (LISTS_ETCD_MEMBERS.test(setting)) return 'etcd-member';
  return LISTS_PEERS.test(setting) ? 'peer' : undefined;
}

/** `DB_HOST`, `--db-host` and `db.host` all become `db_host`. */
function normalize(setting: string): string {
  return setting
    .slice(-MAX_WORD_LENGTH)
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/^-+/, '')
    .replace(/[-.]/g, '_')
    .toLowerCase();
}
