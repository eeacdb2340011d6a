// The kinds of argument that plugins take, read as Go's standard library reads them.
import { isIP } from 'node:net';
import { canonicalAddress } from '../../dns/address.js';
import { parseRange } from '../../dns/ranges.js';
import { parseDuration } from '../../text/go-duration.js';
import { nearest } from './diagnostic.js';
import type { Lifetime, Release } from './version.js';

export interface Value extends Lifetime {
  /** Completes "it must be ...". */
  readonly what: string;
  accepts(text: string, release: Release): boolean;
  /** What was probably meant. It is offered only if it is accepted. */
  mend?(text: string): string | undefined;
}

export const word: Value = { what: 'a word', accepts: () => true };

export function oneOf(...words: string[]): Value {
  return {
    what: words.length === 1 ? `\`${words.join()}\`` : `one of ${words.join(', ')}`,
    accepts: (text) => words.includes(text),
    mend: (text) => nearest(text, words),
  };
}

export function inAnyCase(value: Value): Value {
  const accepts: Value['accepts'] = (text, release) =>
    value.accepts(text.toLowerCase(), release) || value.accepts(text.toUpperCase(), release);
  return { ...value, accepts };
}

export function parseInteger(text: string): number | undefined {
  return /^[+-]?\d+$/.test(text) && Math.abs(Number(text)) < 2 ** 63 ? Number(text) : undefined;
}

export function integer(least = -Infinity, most = Infinity): Value {
  const bounds = most < Infinity ? ` from ${least} to ${most}` : least > -Infinity ? ` of at least ${least}` : '';
  return {
    what: `a whole number${bounds}`,
    accepts: (text) => isWithin(parseInteger(text), least, most),
    mend: (text) => parseDuration(text)?.toString(),
  };
}

export function duration(least = -Infinity, most = Infinity): Value {
  const bounds = most < Infinity ? ` of at most ${most}s` : least >= 1 ? ` of at least ${least}s` : '';
  return {
    what: `a duration${bounds}, with a unit such as s, m or h`,
    accepts: (text) => isWithin(parseDuration(text), least, most),
    mend: (text) => (/^\d+d$/.test(text) ? `${parseInt(text) * 24}h` : `${text}s`),
  };
}

export const positiveDuration: Value = { ...duration(Number.MIN_VALUE), what: 'a duration above zero, such as 5s' };

function isWithin(value: number | undefined, least: number, most: number): boolean {
  return value !== undefined && value >= least && value <= most;
}

/** The canonical form. Releases since 1.9.0 are built with a Go that refuses leading zeros. */
export function parseAddress(text: string, release: Release): string | undefined {
  const canonical = canonicalAddress(text);
  return canonical !== undefined && (isIP(text) !== 0 || !release.since('1.9.0')) ? canonical : undefined;
}

export const address: Value = {
  what: 'an IP address',
  accepts: (text, release) => parseAddress(text, release) !== undefined,
};

export const range: Value = {
  what: 'a range of addresses such as 10.0.0.0/8',
  accepts: (text) => text.includes('/') && parseRange(text) !== undefined,
};

/** Splits `HOST:PORT` or `[HOST]:PORT`. Either part may be empty. */
export function splitHostPort(text: string): { host: string; port: string } | undefined {
  const [, bracketed, bare, port] = /^(?:\[([^[\]]*)\]|([^:[\]]*)):([^:[\]]*)$/.exec(text) ?? [];
  return port === undefined ? undefined : { host: bracketed ?? bare ?? '', port };
}

/** A port may be a name from /etc/services. */
export function isServiceName(port: string): boolean {
  return /^[a-z][\w-]*$/i.test(port);
}

export const hostPort: Value = {
  what: 'an address and a port, such as :8080',
  accepts: (text) => splitHostPort(text) !== undefined,
  mend: (text) => (/^\d+$/.test(text) ? `:${text}` : undefined),
};

export const addressWithOptionalPort: Value = {
  what: 'an IP address, with or without a port',
  accepts: (text, release) => address.accepts((splitHostPort(text)?.host ?? text).replace(/%[^%]*$/, ''), release),
};

const RECORD_TYPES =
  'A AAAA AFSDB AMTRELAY ANY APL ATMA AVC AXFR CAA CDNSKEY CDS CERT CNAME CSYNC DHCID DLV DNAME DNSKEY DS EID EUI48 ' +
  'EUI64 GID GPOS HINFO HIP HTTPS IPSECKEY ISDN IXFR KEY KX L32 L64 LOC LP MAILA MAILB MB MD MF MG MINFO MR MX NAPTR ' +
  'NID NIMLOC NINFO NS NSAP-PTR NSEC NSEC3 NSEC3PARAM NULL NXNAME NXT None OPENPGPKEY OPT PTR PX RESINFO RKEY RP ' +
  'RRSIG RT Reserved SIG SMIMEA SOA SPF SRV SSHFP SVCB TA TALINK TKEY TLSA TSIG TXT UID UINFO UNSPEC URI X25 ZONEMD';
const RCODES =
  'NOERROR FORMERR SERVFAIL NXDOMAIN NOTIMP NOTIMPL REFUSED YXDOMAIN YXRRSET NXRRSET NOTAUTH NOTZONE DSOTYPENI ' +
  'BADSIG BADVERS BADKEY BADTIME BADMODE BADNAME BADALG BADTRUNC BADCOOKIE';

export const recordType: Value = { ...oneOf(...RECORD_TYPES.split(' ')), what: 'a record type such as A or AAAA' };
export const recordClass: Value = {
  ...oneOf('IN', 'CS', 'CH', 'HS', 'NONE', 'ANY'),
  what: 'a class such as IN or ANY',
};
export const rcode: Value = { ...oneOf(...RCODES.split(' ')), what: 'a response code such as NXDOMAIN' };
