// `make test-node`: builds what the cache lacks, then runs the tests in a network namespace of their own.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findTool, projectRoot } from '../../scripts/tools/find.js';
import { temporaryFolder } from '../e2e/support/processes.js';
import { openBuildah } from './build/buildah.js';
import { step } from './build/cache.js';
import { findConda } from './build/conda.js';
import { unpackQemu } from './build/debian.js';
import { buildDisk } from './build/disk.js';
import { buildCurrentImage, buildFixedImages, PREVIOUS_RELEASE } from './build/images.js';
import { hasKvm } from './support/qemu.js';

const SYSTEM_PROGRAMS = ['apt-get', 'dpkg-deb', 'git', 'ip', 'mke2fs', 'tar', 'unshare'];
const CLUSTER_PROGRAMS = [
  ...['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubelet', 'kube-proxy'],
  ...['coredns', 'kubectl', 'helm'],
];

function whatIsMissing() {
  const succeeds = (command, ...args) => spawnSync(command, args, { cwd: projectRoot }).status === 0;
  const needs = [
    ['Debian on x86-64, whose packages make the guest', process.arch === 'x64' && existsSync('/etc/debian_version')],
    ['root, with the right to make namespaces', succeeds('unshare', '--net', '--mount', 'true')],
    ['/dev/net/tun', existsSync('/dev/net/tun')],
    ['micromamba, mamba or conda', findConda()],
    [`commit ${PREVIOUS_RELEASE}: run \`git fetch --unshallow\``, succeeds('git', 'cat-file', '-e', PREVIOUS_RELEASE)],
    ...SYSTEM_PROGRAMS.map((name) => [`${name} on PATH`, findTool(name)]),
    ...CLUSTER_PROGRAMS.map((name) => [`${name}, from \`make tools\` or on PATH`, findTool(name)]),
  ];
  return needs.filter(([, present]) => !present).map(([what]) => what);
}

const missing = whatIsMissing();
if (missing.length > 0) {
  console.error(['The node tests cannot run here. They need:', ...missing].join('\n  - '));
  process.exit(2);
}
console.log(hasKvm() ? 'The guest runs under KVM.' : 'No KVM with hardware support: the guest is emulated, and slow.');

const qemu = await unpackQemu();
const buildah = await openBuildah();
const { names, previousRelease } = await buildFixedImages(buildah);
const { kernel, disk, blobs } = await buildDisk(qemu, buildah, names);
const files = temporaryFolder();
await step("Building the Dockerfile's image", async () => {
  await buildah.save([await buildCurrentImage(buildah)], join(files, 'images.tar'), blobs);
});

const vitest = ['npx', 'vitest', 'run', '--config', 'test/node/vitest.config.js', ...process.argv.slice(2)];
const { status } = spawnSync('unshare', ['--net', ...vitest], {
  cwd: projectRoot,
  stdio: 'inherit',
  env: { ...process.env, TEST_NODE: JSON.stringify({ guest: { qemu, kernel, disk, files }, previousRelease }) },
});
process.exitCode = status ?? 1;
