# The first boot, whose disk is kept. It does what the packages' own scripts would have done.
. /mnt/common.sh

busybox mkdir -p /busybox /tmp /var/log
/bin/busybox --install -s /busybox
ln -s /run /var/run
for name in iptables iptables-save iptables-restore ip6tables ip6tables-save ip6tables-restore; do
  ln -s xtables-nft-multi "/usr/sbin/$name"
done
echo 'root:x:0:0::/root:/bin/sh' >/etc/passwd
echo 0123456789abcdef0123456789abcdef >/etc/machine-id
depmod

import_images
kill $!
wait
sync
mount -o remount,ro /
echo 'provision: done'
poweroff -f
