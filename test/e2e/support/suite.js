import { afterAll, beforeAll, describe, test } from 'vitest';
import { findTool } from '../../../scripts/tools/find.js';
import { CLUSTER_TOOLS, startCluster } from './cluster.js';

/** A suite that needs programs. Without them it is skipped with a message, or fails under CI=true. */
export function describeWithTools(name, tools, body, lacking = []) {
  const missing = [...tools.filter((tool) => !findTool(tool)), ...lacking];
  if (missing.length === 0) return describe(name, body);

  const message = `"${name}" needs ${missing.join(', ')}. Programs come from \`make tools\`, or from PATH.`;
  if (process.env.CI === 'true') {
    return test(name, () => {
      throw new Error(message);
    });
  }
  process.stderr.write(`Skipped: ${message}\n`);
  return describe.skipIf(true)(name, body);
}

/**
 * A suite with one control plane, which is running by the time its hooks and tests are.
 * `options` are those of `startCluster`, and `tools`: further programs that it needs. `lacking` is what else it
 * needs and this machine doesn't have.
 */
export function describeCluster(name, { tools = [], lacking, ...options }, body) {
  describeWithTools(
    name,
    [...CLUSTER_TOOLS, ...tools],
    () => {
      const cluster = {};
      beforeAll(async () => {
        Object.assign(cluster, await startCluster(options));
      });
      afterAll(() => cluster.stop?.());
      body(cluster);
    },
    lacking,
  );
}
