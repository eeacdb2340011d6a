# An edit that adds one host. Without `fallthrough`, `hosts` answers every query itself, Services' names included.
apiVersion: v1
kind: ConfigMap
metadata: { name: coredns, namespace: kube-system }
data:
  Corefile: |
    .:53 {
        hosts {
            192.0.2.10 registry.example.com
        }
        kubernetes cluster.local in-addr.arpa ip6.arpa {
            fallthrough in-addr.arpa ip6.arpa
        }
        forward . /etc/resolv.conf
    }
