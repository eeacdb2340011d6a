import { services } from './service.js';

/** The Services of the DNS namespaces once more, so that the webhook is sent their deletion whoever makes it. */
export const dnsServices: typeof services = {
  ...services,
  ruleset: 2,
  scope: 'dnsNamespaces',
  limit: undefined,
  provides: undefined,
  keepsTombstone: () => false,
};
