import type { ApiClient } from '../../kube/index.js';
import { findInstallNamespace, InstalledPolicy } from '../../kube/installation.js';
import type { Policy } from '../../policy/policy.js';
import { messageOf } from '../../text/error.js';
import { ADDRESS_WEBHOOK, readConfiguration } from '../../webhook/registration.js';
import { advise } from './advice.js';
import { checkCertificate } from './certificate.js';
import { checkConfigurations, checkSelectors, type Configurations, webhooksOf } from './configurations.js';
import { attempt, cannotCheck, type Diagnosis, diagnosesOf } from './diagnosis.js';
import { checkDryRun } from './dry-run.js';
import { checkRights } from './rights.js';

const CA_INJECTION = 'cert-manager.io/inject-ca-from';

/** Makes every check that can be made, and writes nothing. The dry runs go to `probeNamespace`. */
export async function examine(client: ApiClient, probeNamespace: string): Promise<Diagnosis[]> {
  const namespace = await findInstallNamespace(client);
  const configurations = await readConfigurations(client);
  const { policy, diagnoses: ofPolicy } = await checkPolicy(new InstalledPolicy(client, namespace));
  if (Array.isArray(configurations)) return [...configurations, ...ofPolicy];

  const diagnoses = checkConfigurations(configurations);
  const webhooks = webhooksOf(configurations);
  if (webhooks.length > 0) {
    const dryRun = await attempt('dry-run', checkDryRun(client, configurations, probeNamespace));
    const answered = dryRun.every(({ status }) => status === 'ok');
    const certificate = await attempt('certificate', checkCertificate(client, webhooks, namespace, answered));
    diagnoses.push(...checkSelectors(configurations), ...certificate, ...dryRun);
  }
  diagnoses.push(...ofPolicy);
  // The rest follows from the policy.
  if (!policy) return diagnoses;

  const { metadata } = configurations.validating ?? configurations.mutating ?? {};
  const issuesCertificate = metadata !== undefined && metadata.annotations?.[CA_INJECTION] === undefined;
  return [
    ...diagnoses,
    ...(await attempt('rights', checkRights(client, { namespace, policy, issuesCertificate }))),
    ...(await advise(
      client,
      policy,
      webhooks.find(({ name }) => name === ADDRESS_WEBHOOK),
    )),
  ];
}

/** Gives diagnoses if they can't be read. */
async function readConfigurations(client: ApiClient): Promise<Configurations | Diagnosis[]> {
  try {
    return {
      validating: await readConfiguration(client, 'validating'),
      mutating: await readConfiguration(client, 'mutating'),
    };
  } catch (error) {
    return [cannotCheck('configurations', error)];
  }
}

async function checkPolicy(installed: InstalledPolicy): Promise<{ policy?: Policy; diagnoses: Diagnosis[] }> {
  const { ok, problem } = diagnosesOf('policy');
  let text: string | undefined;
  try {
    text = await installed.read();
  } catch (error) {
    return { diagnoses: [cannotCheck('policy', error)] };
  }
  if (text === undefined)
    return { diagnoses: [problem(`There is no ${installed.name}.`, 'Install or upgrade the chart.')] };
  try {
    const policy = installed.parse(text);
    return { policy, diagnoses: [ok(`${installed.name} is valid: mode ${policy.mode}, ruleset ${policy.ruleset}.`)] };
  } catch (error) {
    const faults = messageOf(error).replaceAll('\n', '; ');
    return {
      diagnoses: [
        problem(
          `The policy is invalid: ${faults}`,
          'Correct it with helm upgrade. Until then the last good policy applies.',
        ),
      ],
    };
  }
}
