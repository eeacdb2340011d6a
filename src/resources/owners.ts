import * as v from 'valibot';
import { metadata } from '../meta/object.js';
import { fields, flag, list, type Parsed } from '../meta/schema.js';

const owners = fields({ ownerReferences: list(fields({ controller: flag })) });

export const metadataWithOwners = v.intersect([metadata, owners]);

/** Whether a controller made the object, presumably from a template that is judged in its place. */
export function hasController(meta: Parsed<typeof owners> | null | undefined): boolean {
  return meta?.ownerReferences?.some(({ controller }) => controller) ?? false;
}
