import { expect, test } from 'vitest';
import { endpointsObject, serviceObject } from './support/index.js';
import { describeCluster } from './support/suite.js';

describeCluster('a cluster without dnsguard', { cases: true, crds: true }, (cluster) => {
  test("lets one namespace add its name to another's reverse look-up", async () => {
    const owner = 'db-0.db.shop.svc.cluster.local';
    await expect.poll(() => cluster.dns.ptr('fd00:244:1::a')).toEqual([owner]);
    await cluster.user.api.create(serviceObject('tenant', 'x'));
    const input = JSON.stringify(endpointsObject('tenant', 'x', [{ ip: '10.244.1.10', hostname: 'evil' }]));
    await cluster.user.kubectl(['apply', '-f', '-'], { input });
    await expect.poll(() => cluster.dns.ptr('10.244.1.10')).toEqual([owner, 'evil.x.tenant.svc.cluster.local']);
  });
});
