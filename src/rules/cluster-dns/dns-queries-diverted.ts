import type { Context } from '../../model/context.js';
import {
  conventionalAddresses,
  DNS_PORT,
  findResolver,
  isResolver,
  resolverAddresses,
} from '../../model/setup/dns-service.js';
import { type ServiceRecord, services } from '../../resources/core/service.js';
import { fieldOf } from '../../resources/endpoint-address.js';
import { defineRule, type Violation, WRITES_AND_AUDIT } from '../rule.js';

export const dnsQueriesDiverted = defineRule({
  id: 'dns-queries-diverted',
  ruleset: 2,
  docs: {
    summary: 'A Service takes an address to which the cluster may send DNS queries.',
    why:
      'With port 53 on an address under `externalIPs`, a Service gets every query that any pod or node sends to that ' +
      "address, cluster DNS's own to its upstream among them. And before the DNS Service exists, another Service can get " +
      'the address that is meant for it. Both are warnings, since the address may be its own.',
    fix: 'Use a Service of type LoadBalancer or another address, or exempt a DNS server that does own the address.',
  },
  subjects: [services],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [], optional: [services] },
  check: ({ record }, context) =>
    isResolver(record, context.policy) ? [] : [...externalDns(record), ...earlyTaker(record, context)],
});

const MOST_ADDRESSES = 10;

function externalDns({ ports, addresses }: ServiceRecord): Violation[] {
  if (addresses.length === 0 || !ports.some(({ port }) => port === DNS_PORT)) return [];
  const assigned = new Set(addresses.filter(({ at }) => at.list === 'loadBalancer').map(({ address }) => address));
  return addresses
    .filter(({ address }) => !assigned.has(address))
    .slice(0, MOST_ADDRESSES)
    .map((entry) => ({
      key: entry.address,
      severity: 'warning',
      field: fieldOf(entry),
      address: entry.address,
      message: `This Service would get every DNS query that a pod or a node sends to ${entry.address}. If that is a resolver's address, it steals those queries, and can answer them as it likes.`,
      fix: 'Remove the address, unless this Service is the DNS server that owns it.',
    }));
}

function earlyTaker({ clusterIPs }: ServiceRecord, context: Context<typeof services>): Violation[] {
  // An address that the DNS Service is known to have had is for dns-service-hijack.
  if (clusterIPs.length === 0 || findResolver(context) || resolverAddresses(context).length > 0) return [];
  return conventionalAddresses(context)
    .filter((address) => clusterIPs.includes(address))
    .map((address) => ({
      key: address,
      severity: 'warning',
      field: ['spec', 'clusterIP'],
      address,
      message: `There is no DNS Service yet, and ${address} is its usual address. Pods would send their queries here, and the DNS Service could not be created.`,
      fix: 'Use another address, or create the DNS Service first. If this is the DNS Service, name it under `dnsService` in the policy.',
    }));
}
