import { setImmediate as yieldToOthers } from 'node:timers/promises';

const TURN_MS = 2;

/** Visits every item, handing the event loop back often enough that no review waits behind a long list. */
export async function forEachYielding<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
  let turnEnds = 0;
  for (const item of items) {
    if (performance.now() > turnEnds) {
      await yieldToOthers();
      turnEnds = performance.now() + TURN_MS;
    }
    visit(item);
  }
}
