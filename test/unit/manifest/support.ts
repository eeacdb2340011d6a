import { ManifestError } from '../../../src/manifest/error.js';
import { readBytes } from '../../../src/manifest/read.js';

export function* inChunks(bytes, size) {
  for (let offset = 0; offset < bytes.length; offset += size) yield bytes.subarray(offset, offset + size);
}

export async function collect(results) {
  const manifests = [];
  const errors = [];
  for await (const result of results) {
    if (result instanceof ManifestError) errors.push(result.message);
    else manifests.push(result);
  }
  const objects = manifests.map(({ object }) => object);
  return { manifests, objects, names: objects.map((object) => object.metadata?.name), errors };
}

export const read = (input, chunkSize = 65536) =>
  collect(readBytes('in.yaml', inChunks(Buffer.from(input), chunkSize)));

export const pod = (name) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name } });
export const podYaml = (name) => `apiVersion: v1\nkind: Pod\nmetadata:\n  name: ${name}\n`;
export const podJson = (name) => JSON.stringify(pod(name));
