// For the tests of the installation itself.
import { endpointsObject } from './objects.js';

export const CONFIGURATIONS = ['validating', 'mutating'].map(
  (type) => `/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations/dnsguard`,
);
export const SECRET = '/api/v1/namespaces/dnsguard-system/secrets/dnsguard-tls';

export const encode = (text) => Buffer.from(text).toString('base64');
export const decode = (base64 = '') => Buffer.from(base64, 'base64').toString();

/** The distinct `caBundle`s of all dnsguard's webhooks, as PEM. */
export async function caBundles({ api }) {
  const configurations = await Promise.all(CONFIGURATIONS.map((path) => api.get(path)));
  const webhooks = configurations.flatMap((configuration) => configuration.webhooks);
  return [...new Set(webhooks.map(({ clientConfig }) => decode(clientConfig.caBundle)))];
}

export async function setCaBundles({ api }, pem) {
  for (const path of CONFIGURATIONS) {
    const { webhooks } = await api.get(path);
    const set = (_, index) => ({ op: 'add', path: `/webhooks/${index}/clientConfig/caBundle`, value: encode(pem) });
    await api.patch(path, webhooks.map(set));
  }
}

export const storedCa = async ({ api }) => decode((await api.get(SECRET)).data['ca.crt']);

/** Dry-runs a claim on the address of the fixture's Pod shop/db-0. Gives "allowed", or the refusal. */
export async function tryTakeover({ user }, namespace = 'tenant') {
  const claim = endpointsObject(namespace, 'takeover', [{ ip: '10.244.1.10', hostname: 'evil' }]);
  const { ok, message } = await user.api.create(claim, { dryRun: true, check: false });
  return ok ? 'allowed' : message;
}
