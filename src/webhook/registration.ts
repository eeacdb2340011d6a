import type { ApiClient } from '../kube/index.js';

/** The name of both webhook configurations, and of the Service. */
export const REGISTRATION_NAME = 'dnsguard';

const CONFIGURATION_PATHS = ['validating', 'mutating'].map(
  (type) => `/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations/${REGISTRATION_NAME}`,
);

interface ClientConfig {
  readonly url?: string;
  readonly service?: { readonly name: string; readonly namespace: string };
  readonly caBundle?: string;
}

interface Configuration {
  readonly metadata: { readonly resourceVersion: string };
  readonly webhooks?: readonly { readonly clientConfig: ClientConfig }[];
}

export interface RegisteredWebhook {
  readonly index: number;
  /** The name or address that the API server expects in the certificate. */
  readonly host: string;
  /** The certificates of its `caBundle`, as PEM. */
  readonly authorities: readonly string[];
}

/** One webhook configuration, as it was when read. */
export interface Registration {
  readonly path: string;
  readonly resourceVersion: string;
  readonly webhooks: readonly RegisteredWebhook[];
}

/** Either configuration may be absent: deleting them is the emergency switch. */
export async function readRegistrations(api: ApiClient, namespace: string): Promise<Registration[]> {
  const read = async (path: string): Promise<Registration[]> => {
    const configuration = await api.find<Configuration>(path);
    if (!configuration) return [];
    const webhooks = (configuration.webhooks ?? []).flatMap(({ clientConfig }, index) => {
      const host = hostOf(clientConfig, namespace);
      const bundle = Buffer.from(clientConfig.caBundle ?? '', 'base64').toString();
      return host === undefined ? [] : [{ index, host, authorities: splitPem(bundle) }];
    });
    return [{ path, resourceVersion: configuration.metadata.resourceVersion, webhooks }];
  };
  return (await Promise.all(CONFIGURATION_PATHS.map(read))).flat();
}

/** Sets each `caBundle` that differs from `bundleFor`. Throws a 409 if the configuration changed since it was read. */
export async function writeBundles(
  api: ApiClient,
  { path, resourceVersion, webhooks }: Registration,
  bundleFor: (webhook: RegisteredWebhook) => readonly string[],
): Promise<boolean> {
  const changes = webhooks
    .filter((webhook) => bundleFor(webhook).join('') !== webhook.authorities.join(''))
    .map((webhook) => ({
      op: 'add',
      path: `/webhooks/${webhook.index}/clientConfig/caBundle`,
      value: Buffer.from(bundleFor(webhook).join('')).toString('base64'),
    }));
  if (changes.length === 0) return false;
  await api.jsonPatch(path, [{ op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion }, ...changes]);
  return true;
}

/** The certificates in a text, each in one spelling so that they can be compared. */
export function splitPem(text: string): string[] {
  const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.map((block) => `${block.replaceAll('\r', '')}\n`);
}

// A Service in another namespace belongs to another installation, whose trust is not ours to change.
function hostOf({ url, service }: ClientConfig, namespace: string): string | undefined {
  if (url !== undefined) return new URL(url).hostname.replace(/^\[|\]$/g, '');
  return service?.namespace === namespace ? `${service.name}.${namespace}.svc` : undefined;
}
