import { apiVersionOf, type Resource } from '../resources/resource.js';
import type { ApiClient } from './client.js';
import { apiRoot } from './paths.js';

interface GroupList {
  readonly groups?: readonly { readonly versions: readonly { readonly groupVersion: string }[] }[];
}

const REUSE_MS = 5000;

/** Which version of a resource the cluster serves. RBAC refuses a list before it looks, but discovery is open to all. */
export class Discovery {
  readonly #answers = new Map<string, { readonly at: number; readonly answer: Promise<unknown> }>();

  constructor(private readonly client: ApiClient) {}

  /** The apiVersion to read, or undefined if the cluster serves none that dnsguard understands. */
  async servedVersion(resource: Resource): Promise<string | undefined> {
    if (!resource.custom && resource.versions.length === 1) return apiVersionOf(resource);
    const { groups = [] } = (await this.#get<GroupList>('/apis')) ?? {};
    const served = new Set(groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion)));
    for (const version of resource.versions) {
      const apiVersion = apiVersionOf(resource, version);
      const list = served.has(apiVersion)
        ? await this.#get<{ resources: { name: string }[] }>(apiRoot(apiVersion))
        : undefined;
      if (list?.resources.some(({ name }) => name === resource.plural)) return apiVersion;
    }
    return undefined;
  }

  #get<T>(path: string): Promise<T | undefined> {
    let known = this.#answers.get(path);
    if (!known || performance.now() - known.at > REUSE_MS) {
      known = { at: performance.now(), answer: this.client.find(path) };
      this.#answers.set(path, known);
    }
    return known.answer as Promise<T | undefined>;
  }
}
