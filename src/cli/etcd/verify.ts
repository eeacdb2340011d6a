import { readCertificate } from '../../dns/certificate.js';
import type { ObjectRef } from '../../meta/object.js';
import { membersOf } from '../../model/etcd/members.js';
import { peerCheck, type PtrVerdict, wideWildcards } from '../../model/etcd/peer-check.js';
import { endpoints } from '../../resources/core/endpoints.js';
import { pods } from '../../resources/core/pod.js';
import { services } from '../../resources/core/service.js';
import { endpointSlices } from '../../resources/discovery/endpoint-slice.js';
import { escapeText, toJson } from '../../text/escape.js';
import { decodeWhole, readSmallFile, STANDARD_INPUT } from '../../text/files.js';
import type { CommonOptions } from '../options.js';
import { choosePolicy } from '../policy.js';
import { loadState } from '../state.js';

export interface VerifyOptions extends CommonOptions {
  readonly output: 'text' | 'json';
}

interface Verification {
  /** Whichever name a resolver returns. */
  readonly accepted: boolean;
  readonly members: readonly { name: string; address: string | undefined; ptrs: readonly PtrVerdict[] }[];
  readonly missing: readonly string[];
  readonly clientAuth: boolean;
  readonly wideWildcards: readonly string[];
}

export async function verify(
  file: string,
  { namespace, name }: Omit<ObjectRef, 'kind'>,
  options: VerifyOptions,
): Promise<void> {
  if (file === '-' && options.state?.includes('-')) throw new Error('standard input can be read only once');
  const bytes = await readSmallFile(file, 'certificate');
  const certificate = readCertificate(bytes) ?? readCertificate(decodeWhole(bytes));
  if (!certificate) throw new Error(`${file === '-' ? STANDARD_INPUT : file}: holds no certificate in PEM or DER form`);
  const policy = await choosePolicy(options);
  const cache = await loadState(options, policy, {
    resources: [services, pods, endpoints, endpointSlices],
    namespace,
    onlyNamespace: true,
  });
  const peer = cache.get(services, namespace, name);
  if (!peer) throw new Error(`there is no Service ${namespace}/${name}`);

  const check = peerCheck(certificate, namespace, policy.clusterDomain);
  const members = membersOf(peer, { cache, policy, now: Date.now() }).map((member) => ({
    name: member.name,
    address: member.address,
    ptrs: check(member),
  }));
  const ptrs = members.flatMap((member) => member.ptrs);
  const verification: Verification = {
    accepted: certificate.clientAuth && ptrs.every(({ acceptedBy }) => acceptedBy),
    members,
    missing: [...new Set(ptrs.flatMap(({ missing }) => missing ?? []))],
    clientAuth: certificate.clientAuth,
    wideWildcards: wideWildcards(certificate, namespace, policy.clusterDomain),
  };
  process.stdout.write(options.output === 'json' ? toJson(verification) : render(verification));
  process.exitCode = verification.accepted ? 0 : 1;
}

function render({ accepted, members, missing, clientAuth, wideWildcards: wide }: Verification): string {
  const lines = [
    ...members.flatMap(({ name, address, ptrs }) => [address ? `${name} (${address})` : name, ...ptrs.map(describe)]),
    '',
    ...wide.map((san) => `Warning: ${san} also matches every other pod behind a Service in the namespace.`),
    ...(clientAuth ? [] : ['The certificate is not valid for client auth, so no member can call its peers with it.']),
    ...(missing.length > 0 ? ['A member is rejected when the resolver returns only names marked "rejected".'] : []),
    accepted
      ? 'Every member is accepted, whichever name the resolver returns.'
      : missing.length > 0
        ? `Add: ${missing.join(', ')}`
        : 'Members may be rejected.',
  ];
  return `${lines.map(escapeText).join('\n')}\n`;
}

function describe({ name, namespace, acceptedBy, missing }: PtrVerdict): string {
  if (acceptedBy) return `  accepted  ${name}  by ${acceptedBy}`;
  return `  rejected  ${name}  ${missing ? `missing ${missing}` : `published by namespace ${namespace}, which should remove it`}`;
}
