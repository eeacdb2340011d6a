import type { Logger } from 'pino';
import { Gauge, type Registry } from 'prom-client';
import type { ApiClient } from '../kube/index.js';
import { CONFIGURATION_TYPES, type ConfigurationType } from '../kube/installation.js';
import { messageOf } from '../text/error.js';
import { readConfiguration } from '../webhook/registration.js';

const POLL_MS = 10_000;

/**
 * Reports whether each webhook configuration exists. Deleting them is the emergency switch, and a server that nothing
 * calls looks healthy in every other way. Returns a function that stops it.
 */
export function observeEmergencySwitch(api: ApiClient, registry: Registry, log: Logger): () => void {
  const gauge = new Gauge({
    name: 'dnsguard_webhook_configured',
    help: '0 while this webhook configuration is absent, as after the emergency switch.',
    labelNames: ['configuration'],
    registers: [registry],
  });
  const wasThere = new Map<ConfigurationType, boolean>();

  async function look(configuration: ConfigurationType): Promise<void> {
    try {
      const isThere = (await readConfiguration(api, configuration)) !== undefined;
      gauge.set({ configuration }, Number(isThere));
      if (isThere === (wasThere.get(configuration) ?? true)) return;
      wasThere.set(configuration, isThere);
      if (isThere) log.info({ configuration }, 'the webhook configuration is back');
      else log.warn({ configuration }, 'the webhook configuration is absent; no write is sent to its webhooks');
    } catch (error) {
      log.debug({ configuration, error: messageOf(error) }, 'cannot read the webhook configuration');
    }
  }

  const poll = (): void => CONFIGURATION_TYPES.forEach((configuration) => void look(configuration));
  const timer = setInterval(poll, POLL_MS);
  poll();
  return () => clearInterval(timer);
}
