import type { Settings } from '../policy/schema.js';
import { SCOPES } from '../policy/scopes.js';
import { apiVersionOf, type Resource } from '../resources/resource.js';

/** The REST path of an API version, such as `/apis/discovery.k8s.io/v1`. */
export function apiRoot(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function collectionPath(resource: Resource, namespace = '', apiVersion = apiVersionOf(resource)): string {
  const scope = namespace === '' ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${apiRoot(apiVersion)}${scope}/${resource.plural}`;
}

export function objectPath(resource: Resource, namespace: string, name: string, apiVersion?: string): string {
  return `${collectionPath(resource, namespace, apiVersion)}/${encodeURIComponent(name)}`;
}

/** One list or watch: of the whole cluster, of a namespace, or of one object. */
export interface Listing {
  /** Empty for all of them. */
  readonly namespace: string;
  readonly name?: string | undefined;
}

/** What it takes to read a resource within its scope. RBAC can grant single names only to a list of one name. */
export function listingsOf({ scope }: Resource, policy: Settings): Listing[] {
  if (scope === undefined) return [{ namespace: '' }];
  return SCOPES[scope](policy).flatMap(
    ({ namespace, names }) => names?.map((name) => ({ namespace, name })) ?? { namespace },
  );
}

export function queryFor({ name }: Listing): Record<string, string> {
  return name === undefined ? {} : { fieldSelector: `metadata.name=${name}` };
}
