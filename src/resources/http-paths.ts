// What Ingresses and routes serve under a host.
import type { FieldPath } from '../meta/field-path.js';
import type { Metadata } from '../meta/object.js';
import { digestOf } from '../text/digest.js';

export interface ServedPath {
  /** Empty for a TLSRoute, which takes all of a host's connections. */
  readonly path: string;
  /** A digest of the method, headers and query that a request must also have. Empty if there are none. */
  readonly conditions: string;
  readonly field: FieldPath;
}

/** Whether an object has the label of cert-manager's HTTP-01 solver, and serves challenges and nothing else. */
export function solvesChallenges(metadata: Metadata, paths: readonly ServedPath[]): boolean {
  return (
    metadata?.labels?.['acme.cert-manager.io/http01-solver'] === 'true' &&
    paths.length > 0 &&
    paths.every(({ path }) => path.startsWith('/.well-known/acme-challenge/'))
  );
}

/**
 * Equal for two paths that compete for the same requests. The type of match is left out, since an exact `/` takes the
 * front page from a prefix `/`.
 */
export function pathKey(host: string, { path, conditions }: ServedPath): string {
  const key = `${host} ${path.replace(/\/\*?$/, '')} ${conditions}`;
  return key.length <= 100 ? key : digestOf(key);
}
