import { clusterCorefile } from '../../model/corefile/cluster.js';
import { COREFILE_INPUTS } from '../../model/corefile/installation.js';
import { aliasAnswersBelow } from '../../model/resolver/cluster-zone.js';
import { services } from '../../resources/core/service.js';
import { defineRule, WRITES_AND_AUDIT } from '../rule.js';

export const externalNameShadowing = defineRule({
  id: 'external-name-shadowing',
  ruleset: 2,
  docs: {
    summary: "An ExternalName is named after its namespace, and the cluster's CoreDNS is older than 1.11.",
    why:
      'A pod in `shop` first tries `web.shop` as `web.shop.shop.svc.DOMAIN`. Older CoreDNS answers any such name below ' +
      "an ExternalName `shop` with that Service's CNAME, so the pod never reaches `web`. Release 1.10.1 mended " +
      '`SERVICE.NAMESPACE`, and 1.11 `MEMBER.SERVICE.NAMESPACE`. It is a warning, and is given only where the image of ' +
      'the DNS workload tells the release.',
    fix: 'Choose another name, or upgrade CoreDNS.',
  },
  subjects: [services],
  operations: WRITES_AND_AUDIT,
  inputs: { required: [], optional: COREFILE_INPUTS },
  check({ record: { name, namespace, externalName } }, context) {
    if (externalName === undefined || name !== namespace) return [];
    const version = clusterCorefile(context)?.version;
    if (version === undefined || !aliasAnswersBelow(2, version)) return [];
    const form = aliasAnswersBelow(1, version) ? 'SERVICE' : 'MEMBER.SERVICE';
    return [
      {
        key: name,
        severity: 'warning',
        field: ['metadata', 'name'],
        message: `CoreDNS ${version} answers for the names below an ExternalName too, so in this namespace every look-up of ${form}.${namespace} leads to ${externalName}.`,
        fix: 'Choose another name, or upgrade CoreDNS to 1.11.',
      },
    ];
  },
});
