// Lists and parses every watched collection, all at once and in pages of 500, and keeps nothing. Usage: URL CA TOKEN
import { readFileSync } from 'node:fs';
import { apiClient } from '../../test/e2e/support/api.js';
import { collections } from '../world.js';

const [url, ca, token] = process.argv.slice(2);
const api = apiClient({ url, ca: readFileSync(ca), token });
let count = 0;
await Promise.all(
  collections(0).map(async ({ path }) => {
    let next = '';
    do {
      const { items, metadata } = await api.get(`${path}?limit=500&continue=${encodeURIComponent(next)}`);
      count += items.length;
      next = metadata.continue;
    } while (next);
  }),
);
api.close();
console.log(count);
