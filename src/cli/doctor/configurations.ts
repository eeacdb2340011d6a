import { CONFIGURATION_TYPES, type ConfigurationType, INSTALL_NAME } from '../../kube/installation.js';
import {
  ADDRESS_WEBHOOK,
  type Configuration,
  type ManagedFields,
  NAME_LABEL,
  type Webhook,
} from '../../webhook/registration.js';
import { type Diagnosis, diagnosesOf } from './diagnosis.js';

/** Either may be absent. */
export type Configurations = Readonly<Record<ConfigurationType, Configuration | undefined>>;

/** What decides which writes reach a webhook, and what becomes of them when it is down. */
const ROUTING_FIELDS = ['namespaceSelector', 'objectSelector', 'matchConditions', 'rules', 'failurePolicy'];
const RESTORE = 'Delete the configuration, and run helm upgrade to make it again.';

const nameOf = (type: ConfigurationType): string => `${type}webhookconfiguration/${INSTALL_NAME}`;

export function webhooksOf({ validating, mutating }: Configurations): Webhook[] {
  return [...(validating?.webhooks ?? []), ...(mutating?.webhooks ?? [])];
}

export function checkConfigurations(configurations: Configurations): Diagnosis[] {
  const { ok, problem } = diagnosesOf('configurations');
  const absent = CONFIGURATION_TYPES.filter((type) => !configurations[type]);
  if (absent.length > 0) {
    const fix = 'If the emergency switch was used, turn it off with helm upgrade. Otherwise install the chart.';
    return absent.map((type) => problem(`There is no ${nameOf(type)}, so no write is sent to its webhooks.`, fix));
  }
  if (!configurations.validating?.webhooks?.some(({ name }) => name === ADDRESS_WEBHOOK)) {
    return [problem(`${nameOf('validating')} has lost the webhook ${ADDRESS_WEBHOOK}.`, RESTORE)];
  }
  return [ok('Both webhook configurations are there.')];
}

export function checkSelectors(configurations: Configurations): Diagnosis[] {
  const { ok, problem } = diagnosesOf('selectors');
  const problems = CONFIGURATION_TYPES.flatMap((type) => {
    const configuration = configurations[type];
    return (configuration?.webhooks ?? []).flatMap((webhook) => {
      const edits = editsTo(webhook, configuration?.metadata.managedFields ?? []);
      const changes = edits.length > 0 ? edits : foreignLabelsIn(webhook);
      return changes.map((change) => problem(`In ${nameOf(type)}, ${change}.`, RESTORE));
    });
  });
  return problems.length > 0 ? problems : [ok('Nobody has changed which writes are sent.')];
}

/** The API server notes who set each field. Whoever installed a webhook also set `sideEffects`, which nobody edits. */
function editsTo({ name }: Webhook, managers: readonly ManagedFields[]): string[] {
  const key = `k:${JSON.stringify({ name })}`;
  return managers.flatMap(({ manager = 'someone', time, fieldsV1 }) => {
    const owned = fieldsV1?.['f:webhooks']?.[key] ?? {};
    const edited = 'f:sideEffects' in owned ? [] : ROUTING_FIELDS.filter((field) => `f:${field}` in owned);
    return edited.length > 0
      ? `${manager} changed the ${edited.join(' and ')} of ${name}${time ? ` at ${time}` : ''}`
      : [];
  });
}

/** The chart picks namespaces by name alone. A label would let whoever can set it opt out. */
function foreignLabelsIn({ name, namespaceSelector }: Webhook): string[] {
  const labels = [
    ...Object.keys(namespaceSelector?.matchLabels ?? {}),
    ...(namespaceSelector?.matchExpressions ?? []).map(({ key }) => key ?? ''),
  ];
  return labels
    .filter((label) => label !== NAME_LABEL)
    .map((label) => `${name} picks namespaces by the label ${label}`);
}
