import type { ApiClient } from '../kube/index.js';
import { CONFIGURATION_TYPES, configurationPath, type ConfigurationType } from '../kube/installation.js';
import type { LabelSelector } from '../meta/selectors.js';

/** The chart has it under every policy. It is the validating webhook that can fail closed. */
export const ADDRESS_WEBHOOK = 'addresses.dnsguard.io';
export const NAME_LABEL = 'kubernetes.io/metadata.name';

interface ClientConfig {
  readonly url?: string;
  readonly service?: { readonly name: string; readonly namespace: string };
  readonly caBundle?: string;
}

export interface Webhook {
  readonly name: string;
  readonly clientConfig: ClientConfig;
  readonly failurePolicy?: string;
  readonly rules?: readonly { readonly resources: readonly string[]; readonly operations: readonly string[] }[];
  readonly namespaceSelector?: LabelSelector;
}

/** The fields that one client has set. */
export interface ManagedFields {
  readonly manager?: string;
  readonly time?: string;
  readonly fieldsV1?: { readonly 'f:webhooks'?: Readonly<Record<string, object>> };
}

export interface Configuration {
  readonly metadata: {
    readonly resourceVersion: string;
    readonly creationTimestamp?: string;
    readonly annotations?: Readonly<Record<string, string>>;
    readonly managedFields?: readonly ManagedFields[];
  };
  readonly webhooks?: readonly Webhook[];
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
export function readConfiguration(api: ApiClient, type: ConfigurationType): Promise<Configuration | undefined> {
  return api.find(configurationPath(type));
}

export function skippedNamespaces({ namespaceSelector }: Webhook): string[] {
  const expressions = namespaceSelector?.matchExpressions ?? [];
  return expressions.flatMap(({ key, operator, values }) =>
    key === NAME_LABEL && operator === 'NotIn' ? (values ?? []) : [],
  );
}

export async function readRegistrations(api: ApiClient, namespace: string): Promise<Registration[]> {
  const read = async (type: ConfigurationType): Promise<Registration[]> => {
    const configuration = await readConfiguration(api, type);
    if (!configuration) return [];
    const webhooks = (configuration.webhooks ?? []).flatMap(({ clientConfig }, index) => {
      const host = hostOf(clientConfig, namespace);
      return host === undefined ? [] : [{ index, host, authorities: authoritiesOf(clientConfig) }];
    });
    return [{ path: configurationPath(type), resourceVersion: configuration.metadata.resourceVersion, webhooks }];
  };
  return (await Promise.all(CONFIGURATION_TYPES.map(read))).flat();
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

export function authoritiesOf({ caBundle = '' }: ClientConfig): string[] {
  return splitPem(Buffer.from(caBundle, 'base64').toString());
}

// A Service in another namespace belongs to another installation, whose trust is not ours to change.
export function hostOf({ url, service }: ClientConfig, namespace: string): string | undefined {
  if (url !== undefined) return new URL(url).hostname.replace(/^\[|\]$/g, '');
  return service?.namespace === namespace ? `${service.name}.${namespace}.svc` : undefined;
}
