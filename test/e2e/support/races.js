import { sliceObject } from './objects.js';
import { waitFor } from './wait.js';

/** The label that sends a write to the second replica. */
const SECOND = 'example.com/second-replica';
const CONFIGURATION = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/dnsguard';

/** The `index`th address of 198.18.0.0/15, which no case and no pod range uses. */
export const outsideAddress = (index) => `198.${18 + (index >> 16)}.${(index >> 8) & 255}.${index & 255}`;

export const namedSlice = (namespace, name, addresses) =>
  sliceObject(
    namespace,
    name,
    addresses.map((ip, index) => ({ ip, hostname: `host-${index}` })),
  );

export function viaSecondReplica(object) {
  return { ...object, metadata: { ...object.metadata, labels: { ...object.metadata.labels, [SECOND]: 'true' } } };
}

/** Registers the fail-closed webhook twice, so that a label decides which of two servers judges a write. */
export async function splitBetweenReplicas(cluster, second) {
  const configuration = await cluster.api.get(CONFIGURATION);
  const closed = configuration.webhooks.find((webhook) => webhook.failurePolicy === 'Fail');
  const selector = (operator) => ({ matchExpressions: [{ key: SECOND, operator }] });
  configuration.webhooks.push({
    ...closed,
    name: `second.${closed.name}`,
    clientConfig: { ...closed.clientConfig, url: `${second.url}/validate` },
    objectSelector: selector('Exists'),
  });
  closed.objectSelector = selector('DoesNotExist');
  await cluster.api.replace(configuration);
  await waitFor('the API server to call the second replica', async () => {
    await cluster.api.create(viaSecondReplica(sliceObject('default', 'probe', [{ ip: '192.0.2.1' }])), {
      dryRun: true,
    });
    return (await second.metric('dnsguard_reviews_total')) > 0;
  });
}

/**
 * Has two namespaces name the same free addresses at once, through the API server and one through each replica.
 * Counts the races by how many writes were stored, and lists any refusal that was not the rule's.
 *
 * Each race takes `width` addresses, from `outsideAddress(firstAddress)` on. The rivals list them in opposite orders.
 */
export async function runRaces(api, { namespaces: [left, right], count, firstAddress = 0, width = 1, parallel = 4 }) {
  const tally = { one: 0, both: 0, neither: 0, otherRefusals: [] };
  let next = 0;
  const race = async (start) => {
    const addresses = Array.from({ length: width }, (_, index) => outsideAddress(start + index));
    const rivals = [
      namedSlice(left, `race-${start}`, addresses),
      viaSecondReplica(namedSlice(right, `race-${start}`, addresses.toReversed())),
    ];
    const responses = await Promise.all(rivals.map((slice) => api.create(slice, { check: false })));
    const refusals = responses.filter(({ ok }) => !ok).map(({ message }) => message);
    tally[['both', 'one', 'neither'][refusals.length]]++;
    tally.otherRefusals.push(...refusals.filter((message) => !message.includes('[ptr-takeover]')));
  };
  const worker = async () => {
    while (next < count) await race(firstAddress + width * next++);
  };
  await Promise.all(Array.from({ length: parallel }, worker));
  return tally;
}
