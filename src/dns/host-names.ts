// Finds the host names in an environment variable, an argument or a configuration file. It returns nothing else of the
// text, which may hold a password.
import { hasPublicSuffix } from './public-suffixes.js';

export interface HostName {
  /** In lower case, with its final dot if it has one. */
  readonly name: string;
  /** What the setting's name says of the host: that it is one of etcd's members, or a peer to join. */
  readonly role: 'etcd-member' | 'peer' | undefined;
  /**
   * Absent for a name that is surely meant for the cluster. A `public` one has a public suffix. A `guess` only looks
   * like a name, so it means nothing, and is never shown, unless the cluster knows it.
   */
  readonly sort?: 'public' | 'guess';
  /** Set where earlier rulesets did not read it. */
  readonly ruleset?: 3;
}

/** Schemes whose authority is a host, with or without a port. That of `s3://` or `spiffe://` is not. */
const NETWORK_SCHEMES = new Set(
  `http https h2c ws wss tcp udp tls ssl grpc grpcs dns ftp sftp ldap ldaps smtp smtps postgres postgresql mysql mariadb
  sqlserver clickhouse mongodb redis rediss memcached amqp amqps nats mqtt mqtts kafka pulsar bolt neo4j thrift spark
  gcomm`.split(/\s+/),
);

// These are matched against a setting's name in the form `db_host`.
const HOLDS_HOST = /(host|hosts|_hostname|addr|address|addresses)$/;
const HOLDS_HOST_WITH_PORT = /(^|_)(servers?|brokers?|endpoints?|urls?|uris?|seeds?|peers?|nodes|join|upstream)$/;
const IS_NOT_LOOKED_UP = new RegExp(
  '(^|_)(no_?proxy|bind|listen|allow(ed)?|trusted|vhosts?|origins?|cors|audiences?|sans?|sni|server_?name' +
    '|(dns|alt|common)_names?|suffix|regexp?|pattern|header)(_|$)|(password|passwd|pass|secret|token|key|image|version|tag)$',
);
/** These may hold a name that the program only tells others. */
const MAY_BE_OWN_NAME = /(^|_)(virtual|public|external|redirect|issuer|cluster_master)(_|$)/;
const LISTS_ETCD_MEMBERS = /(^|_)initial_cluster$/;
const LISTS_PEERS = /(^|_)(join|seeds?|peers?|gossip|memberlist|members)(_|$)/;

// Most values have no sign of a host, in themselves or in their setting's name, and need no closer look.
const MAY_SHOW_HOST = /[:=(+@]|--|\.[a-z]/;
const LINE_MAY_SHOW_HOST =
  /:\/\/|\.svc|@tcp\(|dns\w*\+|[a-z]\w*:\d|[:=]\s*["']?[-\w]+\.[a-z]|(host|hostname|addr|address)["']?\s*[:=]/i;
const MAY_HOLD_HOST = /(host(s|name)?|addr(ess(es)?)?)$/i;

const LABEL = '[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?';
const HOST_AND_PORT = new RegExp(`^((?:_${LABEL}\\.){0,2}${LABEL}(?:\\.${LABEL})*\\.?)(:\\d+)?$`);
const SERVICE_NAME = /^([^.]+\.){2,4}svc(\.[^.]|$)/;
/** Thanos, Loki and Mimir say in a prefix how to look a name up. */
const LOOKUP_PREFIX = /^dns(srv|srvnoa)?\+/;
const COMMENT = /^\s*(#|\/\/|;|<!--)/;
const MAX_WORD_LENGTH = 260;
const MAX_LINE_LENGTH = 300;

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

/** Files are full of defaults and placeholders, so only URLs of known schemes and names with `.svc` are more than a guess. */
export function hostNamesInFile(text: string): (HostName & { readonly line: number })[] {
  // nginx and its kin put the name of an `upstream` block where a URL has its host.
  const upstreams = new Set([...text.matchAll(/\bupstream[ \t]+"?([-\w.]+)"?\s*\{/g)].map(([, name]) => name));
  return linesOf(text)
    .flatMap((line, index) => inLine(line, '', false).map((host) => ({ ...host, line: index + 1 })))
    .filter(({ name }) => !upstreams.has(name))
    .map((host) => (host.ruleset ? { ...host, sort: 'guess' } : host));
}

/** A comment becomes an empty line. */
function linesOf(text: string): string[] {
  return text.split('\n').map((line) => (COMMENT.test(line) ? '' : line));
}

/** `isList` says that the line is nothing but the values of `outer`. Otherwise it is a script, or part of a file. */
function inLine(line: string, outer: string, isList: boolean): HostName[] {
  if (!isList && !LINE_MAY_SHOW_HOST.test(line.slice(0, MAX_LINE_LENGTH)) && !/:\/\/|\.svc/.test(line)) return [];
  const found: HostName[] = [];
  let setting = outer;
  let role = roleOf(outer);
  let followsKey = false;
  // Where the line is one value, a space before an @ may be part of a password.
  const at = isList || /^[-+:\w]+:\/\//.test(line) ? Math.max(line.lastIndexOf('@'), 0) : 0;
  const joined = line.slice(0, at).replace(/\s/g, ',') + line.slice(at);
  for (const word of joined.replaceAll(' = ', '= ').split(/\s+/).flatMap(wordsOf)) {
    if (word === '#') break;
    const [, key, value = word] = /^([-\w.]+)(?:=|:$|(?<=^--[-\w.]+)$)(.*)$/.exec(word) ?? [];
    if (key !== undefined) {
      setting = normalize(key);
      role = roleOf(setting) ?? (key.startsWith('-') ? undefined : role);
    }
    // In a script or a file, a setting is named by the word before its value.
    const isValue = isList || key !== undefined || followsKey;
    followsKey = key !== undefined && value === '';
    const host = IS_NOT_LOOKED_UP.test(setting) ? undefined : hostOf(value, isValue ? setting : undefined, isList);
    if (host)
      found.push({
        ...host,
        role,
        ...(MAY_BE_OWN_NAME.test(setting) || MAY_BE_OWN_NAME.test(outer) ? { sort: 'guess' } : {}),
      });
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

/** `isList` says that the setting is sure to be the value's own. */
function hostOf(word: string, setting: string | undefined, isList: boolean): Omit<HostName, 'role'> | undefined {
  const [, user, value = word] = /^(@)(.*)$/.exec(word) ?? [];
  const [, scheme, rest = value] = /^(?:jdbc:)?([a-z0-9]+)(?:[-+.][a-z0-9]+)?:\/\/\/?(.*)$/i.exec(value) ?? [];
  if (scheme !== 'dns' && value.includes(':///')) return undefined;
  const [authority = ''] = rest.replace(LOOKUP_PREFIX, '').split(/[/?]/, 1);
  const [, name, port] = (authority.length <= MAX_WORD_LENGTH && HOST_AND_PORT.exec(authority)) || [];
  if (name === undefined || NOT_HOSTS.has(name) || isNumber(name, port)) return undefined;

  const isNetwork = scheme !== undefined && NETWORK_SCHEMES.has(scheme.toLowerCase());
  const holdsHost =
    scheme === undefined &&
    setting !== undefined &&
    (port === undefined
      ? HOLDS_HOST.test(setting) && authority === value
      : HOLDS_HOST.test(setting) || HOLDS_HOST_WITH_PORT.test(setting));
  if (!user && (scheme === undefined || isNetwork) && SERVICE_NAME.test(name)) return { name };
  const sort = hasPublicSuffix(name) ? { sort: 'public' as const } : {};
  if (!user && (isNetwork || LOOKUP_PREFIX.test(value) || (holdsHost && isList))) return { name, ...sort };
  const isEndpoint = scheme !== undefined || (isList && !user && /(endpoint|server)s?$/.test(setting ?? ''));
  if (isEndpoint && port !== undefined) return { name, ...sort, ruleset: 3 };
  const isMarked = [user, scheme, port].some((mark) => mark !== undefined) || holdsHost;
  return isMarked || (setting !== undefined && name.includes('.')) ? { name, sort: 'guess' } : undefined;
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
