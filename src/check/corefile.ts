// `check Corefile`: a bare file is judged as the ConfigMap that would hold it.
import { basename } from 'node:path';
import { hasPlaceholders } from '../model/setup/node-cache.js';
import type { Policy } from '../policy/policy.js';
import type { Batch } from '../repository/input.js';
import { decodeWhole, readSmallFile } from '../text/files.js';

/** Corefile, Corefile.prod or prod.corefile, but not Corefile.yaml. */
export function isCorefileName(path: string): boolean {
  return /^corefile([.-]|$)|\.corefile$/i.test(basename(path)) && !/\.(ya?ml|json)$/i.test(path);
}

/** A batch for each file, since none is an update of the one before. */
export async function* corefileBatches(files: readonly string[], { clusterDns }: Policy): AsyncGenerator<Batch> {
  const configMaps = clusterDns.configMaps.flatMap(({ namespace, names }) =>
    names.map((name) => ({ namespace, name })),
  );
  for (const file of files) {
    const text = decodeWhole(await readSmallFile(file, 'Corefile'));
    // Under the cluster's own name, a workload in the state applies to it.
    const metadata =
      (hasPlaceholders(text) ? configMaps.find(({ name }) => name.startsWith('node-local')) : undefined) ??
      configMaps[0];
    if (!metadata)
      throw new Error(`${file}: to check a Corefile, the policy must name a ConfigMap under clusterDns.configMaps`);
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { Corefile: text } };
    yield { inputs: [{ object, source: { locate: (_field, line = 1) => ({ file, line, column: 1 }) } }] };
  }
}
