import { findTool } from '../../../scripts/tools/find.js';
import { run } from '../../e2e/support/processes.js';

export const findConda = () => ['micromamba', 'mamba', 'conda'].map((name) => findTool(name)).find(Boolean);

export const installFromConda = (specs, prefix) =>
  run(findConda(), ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...specs]);
