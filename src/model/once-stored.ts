import type { Cache } from '../cache/cache.js';
import { Overlay } from '../cache/overlay.js';
import type { RecordOf, Resource } from '../resources/resource.js';
import type { Context } from './context.js';

/** The context once the record is stored. Where it is already, that is the same one, with all that it remembers. */
export function onceStored<I extends Resource, S extends I>(
  context: Context<I>,
  resource: S,
  record: RecordOf<S>,
): Context<I> {
  if (context.cache.get(resource, record.namespace, record.name) === record) return context;
  return { ...context, cache: new Overlay(context.cache as Cache).put(resource, record) };
}
