# What both of the guest's boots need: the kernel's file systems, containerd, and the images that the host sent.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:/busybox
# Memory is plentiful, and the processor's time is not.
export GOGC=800

mount --mkdir -t proc proc /proc
mount --mkdir -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount --mkdir -t devpts devpts /dev/pts
mount --mkdir -t tmpfs tmpfs /run
mount --make-rshared /

import_images() {
  modprobe overlay
  containerd --config /mnt/containerd.toml &
  until [ -S /run/containerd/containerd.sock ]; do sleep 0.2; done
  ctr --namespace k8s.io images import /mnt/images.tar
}
