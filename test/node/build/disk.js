import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findTool, projectRoot } from '../../../scripts/tools/find.js';
import { temporaryFolder } from '../../e2e/support/processes.js';
import { makeFileSystem, startGuest } from '../support/qemu.js';
import { cached, cacheFolder } from './cache.js';
import { unpackDebian } from './debian.js';

const PACKAGES = [
  ...['linux-image-cloud-amd64', 'kmod', 'busybox-static', 'dash', 'mount', 'util-linux', 'libc-bin'],
  ...['containerd', 'runc', 'containernetworking-plugins', 'iptables', 'iproute2', 'conntrack'],
];

/**
 * The guest's kernel and root disk. The guest boots once here to import `images`, which is slow under emulation.
 * `blobs` are the digests that its containerd then has.
 */
export async function buildDisk(qemu, buildah, images) {
  const programs = Object.fromEntries(['kubelet', 'kube-proxy'].map((name) => [name, findTool(name)]));
  const inputs = [
    PACKAGES,
    readFileSync(join(projectRoot, 'test/node/guest/provision.sh'), 'utf8'),
    Object.values(programs).map((file) => statSync(file).size),
    statSync(join(cacheFolder, 'previous-release.stamp')).mtimeMs,
  ];
  const filesIn = (folder) => ({ kernel: join(folder, 'vmlinuz'), disk: join(folder, 'root.img') });

  const folder = await cached('guest', inputs, async (folder) => {
    const { kernel, disk } = filesIn(folder);
    const root = temporaryFolder();
    await unpackDebian(PACKAGES, root);
    for (const [name, file] of Object.entries(programs))
      cpSync(file, join(root, 'usr/bin', name), { dereference: true });
    const vmlinuz = readdirSync(join(root, 'boot')).find((name) => name.startsWith('vmlinuz'));
    cpSync(join(root, 'boot', vmlinuz), kernel);
    rmSync(join(root, 'usr/share/doc'), { recursive: true });
    await makeFileSystem(root, disk, '8G');

    const files = temporaryFolder();
    const blobs = await buildah.save(images, join(files, 'images.tar'));
    writeFileSync(join(folder, 'blobs.json'), JSON.stringify(blobs));
    const guest = await startGuest({ qemu, kernel, disk, files, script: 'provision' });
    await guest.exited;
    if (!guest.output().includes('provision: done')) {
      throw new Error(`the guest could not import its images:\n${guest.output().slice(-3000)}`);
    }
  });
  return { ...filesIn(folder), blobs: JSON.parse(readFileSync(join(folder, 'blobs.json'), 'utf8')) };
}
