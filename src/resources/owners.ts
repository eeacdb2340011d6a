import { metadataFields } from '../meta/object.js';
import { fields, flag, list, type Parsed } from '../meta/schema.js';

export const metadataWithOwners = fields({ ...metadataFields, ownerReferences: list(fields({ controller: flag })) });

/** Whether a controller made the object, presumably from a template that is judged in its place. */
export function hasController(meta: Parsed<typeof metadataWithOwners> | null | undefined): boolean {
  return meta?.ownerReferences?.some(({ controller }) => controller) ?? false;
}
