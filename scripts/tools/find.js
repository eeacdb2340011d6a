import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const kubernetesVersion = process.env.KUBERNETES_VERSION || '1.34.3';

/** Where `make tools` installs. Kubernetes has a folder for each version, so that several can be kept. */
export const toolFolders = {
  kubernetes: join(projectRoot, '.tools', `kubernetes-${kubernetesVersion}`),
  common: join(projectRoot, '.tools', 'common'),
  debian: join(projectRoot, '.tools', 'debian', 'usr'),
};

/** A PATH on which the installed tools come first. */
export const toolPath = [...Object.values(toolFolders).map((folder) => join(folder, 'bin')), process.env.PATH].join(
  delimiter,
);

/** The full path of a program, or undefined. */
export function findTool(name, path = toolPath) {
  return path
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
