# The boot of every run. The addresses are those of support/network.js.
. /mnt/common.sh

modprobe -a virtio_pci virtio_net br_netfilter veth nf_conntrack
hostname node-1
echo '127.0.0.1 localhost' >/etc/hosts
printf 'nameserver 192.168.77.1\nsearch node.test\n' >/etc/resolv.conf
echo 1 >/proc/sys/net/ipv4/ip_forward
ip link set lo up
ip link set eth0 up
ip address add 192.168.77.2/24 dev eth0
ip route add default via 192.168.77.1

# Containers come before the kubelet's polling, which could otherwise take most of an emulated processor.
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/k8s.io /sys/fs/cgroup/system
echo $$ >/sys/fs/cgroup/system/cgroup.procs
echo 300 >/sys/fs/cgroup/k8s.io/cpu.weight

import_images
kubelet --config /mnt/kubelet.yaml --kubeconfig /mnt/kubeconfig --housekeeping-interval 1m &
kube-proxy --kubeconfig /mnt/kubeconfig --cluster-cidr 10.244.0.0/16 --conntrack-max-per-core 0 &
wait
