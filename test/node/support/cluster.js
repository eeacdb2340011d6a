import { inject } from 'vitest';
import { apiClient } from '../../e2e/support/api.js';
import { namespaceObject } from '../../e2e/support/objects.js';
import { run, temporaryFolder } from '../../e2e/support/processes.js';
import { waitFor as waitBriefly } from '../../e2e/support/wait.js';

const access = inject('cluster');
const env = { KUBECONFIG: access.kubeconfig, HOME: temporaryFolder() };

/** The administrator's clients, as in test/e2e. */
export const api = apiClient(access);
export const kubectl = (args, options) => run('kubectl', args, { env, ...options });
export const helm = (args, options) => run('helm', args, { env, ...options });

/** With the patience that an emulated guest needs. */
export const waitFor = (what, condition) => waitBriefly(what, condition, { timeout: 600_000, interval: 500 });

/** Creates it if need be, and waits until it can hold pods. */
export async function createNamespace(name, labels) {
  await api.apply(namespaceObject(name, labels));
  await waitFor(`the ServiceAccount of ${name}`, () => api.get(`/api/v1/namespaces/${name}/serviceaccounts/default`));
}

/** The Events of an object, as lines of `REASON: message`. */
export async function eventsOf({ metadata: { namespace, name } }) {
  const { items } = await api.get(`/api/v1/namespaces/${namespace}/events?fieldSelector=involvedObject.name=${name}`);
  return items.map(({ reason, message }) => `${reason}: ${message}`);
}
