/** A CoreDNS release, such as 1.11.3. */
export type Version = `${number}.${number}.${number}`;

/** The releases whose source the model follows. */
export const OLDEST: Version = '1.6.0';
export const NEWEST: Version = '1.14.7';

export function parseVersion(text: string): Version | undefined {
  const [, major, minor, patch = 0] = /^v?(\d{1,3})\.(\d{1,3})(?:\.(\d{1,3}))?$/.exec(text) ?? [];
  return major === undefined ? undefined : `${Number(major)}.${Number(minor)}.${Number(patch)}`;
}

export function isBefore(a: Version, b: Version): boolean {
  return a !== b && rank(a) < rank(b);
}

function rank(version: Version): number {
  return version.split('.').reduce((sum, part) => sum * 1000 + Number(part), 0);
}

/** The releases that have something: from `since` on, and no longer in `until`. */
export interface Lifetime {
  readonly since?: Version;
  readonly until?: Version;
}

/**
 * The release that a Corefile is read as. It notes the nearest later release that it was asked about. A line that
 * fails here fails in every release before that one, so a search for a release that accepts it can skip them.
 */
export class Release {
  #nextChange: Version | undefined;

  constructor(readonly version: Version) {}

  since(change: Version): boolean {
    if (!isBefore(this.version, change)) return true;
    if (this.#nextChange === undefined || isBefore(change, this.#nextChange)) this.#nextChange = change;
    return false;
  }

  has({ since, until }: Lifetime): boolean {
    return (since === undefined || this.since(since)) && (until === undefined || !this.since(until));
  }

  get nextChange(): Version | undefined {
    return this.#nextChange;
  }
}
