// external-dns marks each record as its own with a TXT record, whose name is the record's behind a prefix.
import { whyMalformed } from '../../dns/names.js';
import type { Publication } from './publications.js';

const TYPE_TEMPLATE = '%{record_type}';
const MAX_LABEL = 63;
const MAX_NAME = 253;

/** Why the ownership record's name would be too long, as a sentence. `txtPrefix` is external-dns's flag. */
export function whyNoRoomForOwner({ name, targets }: Publication, txtPrefix: string): string | undefined {
  // A load balancer without an address may turn out to have a hostname.
  const types = targets.size > 0 ? [...targets.keys()] : ['CNAME'];
  const type = types.reduce((longest, one) => (one.length > longest.length ? one : longest)).toLowerCase();
  const prefix = txtPrefix.includes(TYPE_TEMPLATE) ? txtPrefix.replaceAll(TYPE_TEMPLATE, type) : `${txtPrefix}${type}-`;
  const [firstLabel = ''] = name.split('.', 1);
  const roomInLabel = MAX_LABEL - prefix.slice(prefix.lastIndexOf('.') + 1).length;
  const roomInName = MAX_NAME - prefix.length;
  if ((firstLabel.length <= roomInLabel && name.length <= roomInName) || whyMalformed(name)) return undefined;
  const [part, length, room] =
    firstLabel.length > roomInLabel
      ? [`The first label of ${name}`, firstLabel.length, roomInLabel]
      : [name, name.length, roomInName];
  return `${part} has ${length} characters, and the prefix "${prefix}" of its ownership record leaves room for ${room}.`;
}
