import { accessSync, constants, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../../../scripts/tools/find.js';
import { run, startProcess, temporaryFolder } from '../../e2e/support/processes.js';

// With fixed addresses, QEMU translates a program once and not at each start. Coarse timers quiet Go's scheduler.
const CHEAP_TO_EMULATE = 'norandmaps highres=off mitigations=off init_on_alloc=0 audit=0 apparmor=0 nowatchdog';

/** /dev/kvm alone is not enough: without the processor's support, as under PVM, an ordinary kernel never boots. */
export function hasKvm() {
  try {
    accessSync('/dev/kvm', constants.R_OK | constants.W_OK);
  } catch {
    return false;
  }
  return /\b(vmx|svm)\b/.test(readFileSync('/proc/cpuinfo', 'utf8'));
}

export const makeFileSystem = (folder, image, size) =>
  run('mke2fs', ['-q', '-t', 'ext4', '-O', '^has_journal', '-d', folder, image, size]);

/**
 * Boots `disk`, with `files` and test/node/guest under /mnt, and runs `script` from there as the first process.
 * With a `tap` it has a network, and its writes to the disk are thrown away. `output()` is its console.
 */
export async function startGuest({ qemu, kernel, disk, files, script, tap }) {
  const filesDisk = join(temporaryFolder(), 'files.img');
  cpSync(join(projectRoot, 'test/node/guest'), files, { recursive: true });
  await makeFileSystem(files, filesDisk, '2G');

  const init = `mount --mkdir -t devtmpfs dev /dev; mount --mkdir -r /dev/nvme0n2 /mnt; exec sh -e /mnt/${script}.sh`;
  const boot = `root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet panic=-1 ${CHEAP_TO_EMULATE}`;
  const options = [
    ...qemu.firmware.map((folder) => ['-L', folder]),
    hasKvm() ? ['-accel', 'kvm', '-cpu', 'host'] : ['-accel', 'tcg,thread=multi', '-cpu', 'Westmere'],
    ['-smp', '2', '-m', '4096', '-nodefaults', '-no-reboot', '-display', 'none', '-serial', 'stdio'],
    ['-kernel', kernel, '-append', `${boot} init=/bin/sh -- -c "${init}"`],
    // Debian's cloud kernel has NVMe and ext4 built in, so it needs no initrd.
    ['-device', 'nvme,serial=disks'],
    ['-drive', `id=root,if=none,format=raw,cache=unsafe,file=${disk},snapshot=${tap ? 'on' : 'off'}`],
    ['-drive', `id=files,if=none,format=raw,cache=unsafe,file=${filesDisk}`],
    ['-device', 'nvme-ns,drive=root', '-device', 'nvme-ns,drive=files'],
    tap ? ['-netdev', `tap,id=net,ifname=${tap},script=no,downscript=no`] : [],
    tap ? ['-device', 'virtio-net-pci,netdev=net,romfile='] : [],
  ];
  return startProcess(qemu.program, options.flat(), { env: qemu.env });
}
