// Keeps 100 copies of a review in flight, and prints what became of them. Usage: URL REVIEW_FILE CA_FILE SECONDS
import { readFileSync } from 'node:fs';
import { createSender } from '../sender.js';

const [url, reviewFile, caFile, seconds] = process.argv.slice(2);
const cleanUps = [];
const send = createSender(url, { body: readFileSync(reviewFile) }, readFileSync(caFile), (one) => cleanUps.push(one));
const timeoutMs = 1000 * /timeout=(\d+)s/.exec(url)[1];
const endsAt = performance.now() + seconds * 1000;
const counts = { writes: 0, refused: 0, unjudged: 0 };

async function repeat() {
  while (performance.now() < endsAt) {
    const start = performance.now();
    const answer = await send();
    // The API server lets a write pass once it has given up on a webhook that fails open.
    const isLate = performance.now() - start > timeoutMs && url.includes('fail-open');
    const isUnjudged = isLate || (answer.includes('"allowed":true') && answer.includes('"unjudged"'));
    if (isUnjudged && process.env.VERBOSE && counts.unjudged < 4)
      console.error(Math.round(start), Math.round(performance.now() - start), answer.slice(-200));
    counts.writes++;
    counts.refused += !isLate && answer.includes('"code":429');
    counts.unjudged += isUnjudged;
  }
}

await Promise.all(Array.from({ length: 100 }, repeat));
console.log(JSON.stringify(counts));
// Node 24 can hang in process.exit.
for (const cleanUp of cleanUps) cleanUp();
