/**
 * The top-level domains in everyday use. The full list would be of no help: it holds `shop`, `data` and `search`, which
 * in a pod's settings are nearly always namespaces.
 */
const COMMON_SUFFIXES = new Set(
  `com net org io dev app ai co cloud sh me info biz xyz tech gov edu us uk eu de fr nl ch se no fi pl it es ru cn jp kr
  in au nz ca br aws goog`.split(/\s+/),
);

export function hasPublicSuffix(name: string): boolean {
  const [, suffix = ''] = /\.([^.]+)\.?$/.exec(name) ?? [];
  return COMMON_SUFFIXES.has(suffix);
}

/** A top-level domain, or a country's domain for registrations, such as `co.uk`. */
const PUBLIC_SUFFIX_WILDCARD = /^\*\.([^.]+|(co|com|org|net|gov|edu|ac|or|ne|go|gob|gouv|ltd|me)\.[a-z]{2})$/;

/** Such as `*.com`. Nobody owns all that it covers. */
export function isOnPublicSuffix(wildcard: string): boolean {
  return PUBLIC_SUFFIX_WILDCARD.test(wildcard);
}
