// The records that an object asks external-dns for, and the annotations through which most kinds ask.
import { boundedKey, boundedName, sizeOfText } from '../../dns/sizes.js';
import { groupTargets, NO_TARGETS, targetFor, type Targets } from '../../dns/targets.js';
import { ANY_HOST, wildcardsOver } from '../../dns/wildcards.js';
import { type FieldPath, sharedPath } from '../../meta/field-path.js';
import { whyTtlIgnored } from './checks.js';

/** external-dns 0.22 moved from the first prefix to the second, and reads only its own. */
export const EXTERNAL_DNS_PREFIXES = ['external-dns.alpha.kubernetes.io/', 'external-dns.kubernetes.io/'] as const;

export interface PublicName {
  /** In canonical form, which may still be malformed. */
  readonly name: string;
  readonly field: FieldPath;
  /** An annotation, a DNSEndpoint's `dnsName`, a host that is served, one that only a certificate has, or a Gateway's. */
  readonly from: 'hostname' | 'internal-hostname' | 'dnsName' | 'host' | 'tls' | 'listener';
}

/** Names that share their targets and options. */
export interface RecordSet {
  readonly names: readonly PublicName[];
  /** False for hosts that are served, but that the object keeps from external-dns. */
  readonly published: boolean;
  /** Those that the object states. Empty where the names follow its load balancer. */
  readonly targets: Targets;
  readonly targetField: FieldPath;
  /** The `set-identifier`; empty if there is none. */
  readonly identifier: string;
  /** Route 53's `alias`: `true`, `false`, `A` or `AAAA`; empty if it is not set. */
  readonly alias: string;
  /** Cloudflare answers with its own addresses. */
  readonly proxied: boolean;
  /** The annotation prefix, where the object uses both. Otherwise empty. */
  readonly prefix: string;
}

/** A setting that external-dns passes over, with at most a line in its own log. */
export interface Ignored {
  readonly field: FieldPath;
  readonly message: string;
  readonly fix: string;
}

/** What is kept of every kind that external-dns reads. */
export interface RecordRequests {
  readonly recordSets: readonly RecordSet[];
  readonly ignored: readonly Ignored[];
}

export const NO_REQUESTS: RecordRequests = { recordSets: [], ignored: [] };

const NO_FIELD: FieldPath = [];

type AnnotationMap = Readonly<Record<string, string>>;

/** An object's annotations under one prefix. */
export class Annotations {
  /** One for each prefix that the object uses. */
  static of(all: AnnotationMap | null | undefined): Annotations[] {
    const keys = Object.keys(all ?? {});
    const used = EXTERNAL_DNS_PREFIXES.filter((prefix) => keys.some((key) => key.startsWith(prefix)));
    return used.map((prefix) => new Annotations(all ?? {}, prefix, used.length > 1));
  }

  /** As `of`, for kinds whose hosts are published without any annotation. */
  static orDefaults(all: AnnotationMap | null | undefined): Annotations[] {
    const used = Annotations.of(all);
    return used.length > 0 ? used : [new Annotations({}, EXTERNAL_DNS_PREFIXES[1], false)];
  }

  private constructor(
    private readonly all: AnnotationMap,
    private readonly prefix: string,
    private readonly usesBothPrefixes: boolean,
  ) {}

  get(key: string): string | undefined {
    return this.all[this.prefix + key];
  }

  field(key: string): FieldPath {
    return sharedPath(['metadata', 'annotations', { key: this.prefix + key }]);
  }

  /** Any other value of `controller` hides the object from external-dns. */
  get isForExternalDns(): boolean {
    return (this.get('controller') ?? 'dns-controller') === 'dns-controller';
  }

  names(key: 'hostname' | 'internal-hostname'): PublicName[] {
    const field = this.field(key);
    return this.#list(key).map((name) => ({ name, field, from: key }));
  }

  recordSet(names: readonly PublicName[]): RecordSet {
    const targets = groupTargets(this.#list('target').map(targetFor));
    return {
      names,
      published: true,
      targets,
      targetField: targets.size > 0 ? this.field('target') : NO_FIELD,
      identifier: boundedKey(this.get('set-identifier') ?? ''),
      alias: this.get('alias') ?? '',
      proxied: this.get('cloudflare-proxied') === 'true',
      prefix: this.usesBothPrefixes ? this.prefix : '',
    };
  }

  ignoredTtl(): Ignored[] {
    const ttl = this.get('ttl');
    const message = ttl ? whyTtlIgnored(ttl) : undefined;
    const fix = 'Give a number of seconds, such as "60", or a duration, such as "5m".';
    return message === undefined ? [] : [{ field: this.field('ttl'), message, fix }];
  }

  #list(key: string): string[] {
    const items = (this.get(key) ?? '').replaceAll(' ', '').trim().split(',');
    return [...new Set(items.filter(Boolean).map(boundedName))];
  }
}

/** A Service's requests. Targets may come without a name, which a template of external-dns then supplies. */
export function annotatedRequests(all: AnnotationMap | null | undefined): RecordRequests {
  const read = Annotations.of(all).filter((annotations) => annotations.isForExternalDns);
  if (read.length === 0) return NO_REQUESTS;
  return {
    recordSets: read
      .map((one) => one.recordSet([...one.names('hostname'), ...one.names('internal-hostname')]))
      .filter(({ names, targets }) => names.length + targets.size > 0),
    ignored: read.flatMap((annotations) => annotations.ignoredTtl()),
  };
}

/** Adds a set for the served hosts that none of the others has. */
export function withUnpublished(sets: readonly RecordSet[], hosts: readonly PublicName[]): readonly RecordSet[] {
  const published = new Set(sets.flatMap(({ names }) => names.map(({ name }) => name)));
  const names = hosts.filter(({ name }) => !published.has(name));
  if (names.length === 0) return sets;
  const options = { targetField: NO_FIELD, identifier: '', alias: '', proxied: false, prefix: '' };
  return [...sets, { names, published: false, targets: NO_TARGETS, ...options }];
}

/** The first mention of each name. */
export function distinctNames(names: readonly PublicName[]): PublicName[] {
  const seen = new Set<string>();
  return names.filter(({ name }) => !seen.has(name) && seen.add(name));
}

/** Sets under different prefixes are read by different releases of external-dns, and so never meet. */
export function areReadTogether(a: RecordSet, b: RecordSet): boolean {
  return a.prefix === b.prefix || a.prefix === '' || b.prefix === '';
}

/** The key of a name, or of its record set with one identifier, in the `publicName` index. */
export function publicNameKey(name: string, identifier = ''): string {
  return identifier === '' ? name : `${name} ${identifier}`;
}

export function publicNameKeys({ recordSets }: RecordRequests): string[] {
  return recordSets.flatMap(({ names, identifier }) =>
    names
      .filter(({ name }) => name !== ANY_HOST)
      .flatMap(({ name }) => (identifier === '' ? name : [name, publicNameKey(name, identifier)])),
  );
}

/** One mention of a name in an object. */
export interface Mention {
  readonly publicName: PublicName;
  readonly set: RecordSet;
}

// Each name has many wildcards over it. These keep what an object adds to an index small.
const MAX_WILDCARDS = 64;
const MAX_WILDCARD_LENGTH = 64;
const MAX_UNDER_WILDCARD = 4;

/** For each wildcard that would cover names of the object, the first few of those. */
export function mentionsByWildcard({ recordSets }: RecordRequests): Map<string, Mention[]> {
  const found = new Map<string, Mention[]>();
  for (const set of recordSets) {
    for (const publicName of set.names) {
      for (const wildcard of wildcardsOver(publicName.name)) {
        if (wildcard.length > MAX_WILDCARD_LENGTH) continue;
        const mentions = found.get(wildcard) ?? [];
        if (mentions.length < MAX_UNDER_WILDCARD) mentions.push({ publicName, set });
        if (found.set(wildcard, mentions).size === MAX_WILDCARDS) return found;
      }
    }
  }
  return found;
}

/** What the annotations count against a limit: each name and target that they list, and the length of them all. */
export function countAnnotated(all: AnnotationMap | null | undefined): number {
  let count = 0;
  for (const [key, value] of Object.entries(all ?? {})) {
    const prefix = EXTERNAL_DNS_PREFIXES.find((one) => key.startsWith(one));
    if (prefix === undefined || value === '') continue;
    const isList = ['hostname', 'internal-hostname', 'target'].includes(key.slice(prefix.length));
    count += sizeOfText(value) - 1 + (isList ? value.split(',').length : 0);
  }
  return count;
}
