/**
 * Work that waits between its steps, as an async function does. It is a generator so that the queue, and not the
 * promise, decides when the next step runs, and can charge for it.
 */
export type Steps<T> = Generator<Promise<unknown>, T, unknown>;

/** `yield* waitFor(promise)` is the `await` of steps. */
export function* waitFor<T>(promise: Promise<T>): Steps<T> {
  return (yield promise) as T;
}
