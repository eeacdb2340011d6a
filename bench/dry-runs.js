// Whether reviews leave anything behind: memory after 300 and after 3,000 distinct dry runs of the largest Deployment.
import { readFileSync } from 'node:fs';
import { postReview, reviewOf } from '../test/e2e/support/index.js';
import { median, peakMebibytes, report, residentMebibytes, target } from './measure.js';
import { deploymentObject } from './world.js';

const NAMES = 1990;
const PADDING = ['a', 'b', 'c'].map((letter) => letter.repeat(63)).join('.');

export default async function dryRuns(rig) {
  const server = await rig.dnsguard(await rig.standIn(1500));
  const ca = readFileSync(rig.files.ca);
  const resident = [];
  for (let count = 0; count < 3000; count++) {
    const hostnames = Array.from({ length: NAMES }, (_, index) => `${'n'.repeat(40)}-${count}-${index}.${PADDING}`);
    const object = { apiVersion: 'apps/v1', kind: 'Deployment', ...deploymentObject(0) };
    object.spec.template.spec.hostAliases = [{ ip: '192.0.2.1', hostnames }];
    const answer = await postReview(`${server.url}/validate/fail-open`, reviewOf(object, { dryRun: true }), { ca });
    if (!answer.allowed || answer.auditAnnotations?.unjudged) throw new Error(JSON.stringify(answer));
    resident.push(residentMebibytes(server.pid));
  }
  // Garbage makes any one reading vary.
  const [early, late] = [300, 3000].map((count) => median(resident.slice(count - 50, count)));
  report('MiB in both processes', { 'after 300': early, 'after 3,000': late, peak: peakMebibytes(server.pid) });
  target('the second against the first', late / early, 1.1);
}
