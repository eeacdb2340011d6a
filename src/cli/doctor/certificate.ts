import { X509Certificate } from 'node:crypto';
import { type ApiClient, hasStatus } from '../../kube/index.js';
import { listed } from '../../text/phrases.js';
import { readSecretFields, SECRET_NAME } from '../../webhook/certificates/secret.js';
import { covers, isValidNow } from '../../webhook/certificates/usable.js';
import { authoritiesOf, hostOf, splitPem, type Webhook } from '../../webhook/registration.js';
import { type Diagnosis, diagnosesOf } from './diagnosis.js';

const { ok, problem, unknown, advice } = diagnosesOf('certificate');
const HEALS =
  'dnsguard or cert-manager fills in caBundle while it runs: read its log. With --tls-cert, set it yourself.';

/**
 * A dry run that was `answered` proves that the API server trusts the certificate. Otherwise the Secret may tell why
 * not, though a server with --tls-cert serves another.
 */
export async function checkCertificate(
  client: ApiClient,
  webhooks: readonly Webhook[],
  namespace: string,
  answered: boolean,
): Promise<Diagnosis[]> {
  const failing = (test: (webhook: Webhook) => boolean): string =>
    listed(webhooks.filter(test).map(({ name }) => name));
  const bundleOf = ({ clientConfig }: Webhook): X509Certificate[] => parseAll(authoritiesOf(clientConfig));

  // Without a bundle the API server uses the system's roots, which may do for a URL.
  const isPublic = answered && webhooks.every(({ clientConfig }) => clientConfig.url && !clientConfig.caBundle);
  const bare = failing((webhook) => !bundleOf(webhook).some(isValidNow));
  if (bare && !isPublic) return [problem(`There is no valid certificate in the caBundle of ${bare}.`, HEALS)];

  const secret = `Secret ${namespace}/${SECRET_NAME}`;
  const chain = await readChain(client, namespace);
  const [leaf] = chain;
  const untrusting = failing(
    (webhook) => !chain.some((one) => bundleOf(webhook).some((ca) => one.verify(ca.publicKey))),
  );
  if (answered) {
    if (!leaf || untrusting) return [ok('The API server trusts the certificate.')];
    const daysLeft = Math.floor((Date.parse(leaf.validTo) - Date.now()) / 86_400_000);
    const trusted = ok(`The API server trusts the certificate, which is valid for ${daysLeft} more days.`);
    return daysLeft < 14
      ? [trusted, advice('The certificate should have been renewed by now.', 'Read the log of whatever issues it.')]
      : [trusted];
  }

  if (!leaf) return [unknown(`No dry run was answered, and there is no certificate to be read in ${secret}.`)];
  if (!isValidNow(leaf))
    return [
      problem(
        `The certificate in ${secret} is valid only from ${leaf.validFrom} to ${leaf.validTo}.`,
        'Delete the Secret to have a new one issued.',
      ),
    ];
  if (untrusting) return [problem(`The caBundle of ${untrusting} does not trust the certificate in ${secret}.`, HEALS)];
  const host = webhooks
    .map(({ clientConfig }) => hostOf(clientConfig, namespace))
    .find((one) => one && !covers(leaf, one));
  if (host)
    return [problem(`The certificate in ${secret} is not for ${host}.`, 'Delete the Secret to have a new one issued.')];
  return [ok(`Every caBundle trusts the certificate in ${secret}.`)];
}

async function readChain(client: ApiClient, namespace: string): Promise<X509Certificate[]> {
  try {
    return parseAll(splitPem((await readSecretFields(client, namespace)).cert));
  } catch (error) {
    if (hasStatus(error, 403)) return [];
    throw error;
  }
}

/** The API server skips a broken block too. */
function parseAll(blocks: readonly string[]): X509Certificate[] {
  return blocks.flatMap((block) => {
    try {
      return new X509Certificate(block);
    } catch {
      return [];
    }
  });
}
