# An etcd peer Service, and a Certificate that asks for the SANs that its members need.
apiVersion: v1
kind: Service
metadata:
  name: etcd
  namespace: data
  annotations:
    service.alpha.kubernetes.io/tolerate-unready-endpoints: 'true'
spec:
  clusterIP: None
  selector: { app: etcd }
  ports: [{ name: peer, port: 2380 }]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: etcd-peer
  namespace: data
  labels:
    dnsguard.io/etcd-service: etcd
    dnsguard.io/etcd-role: peer
spec:
  secretName: etcd-peer
  issuerRef: { name: etcd-ca }
  usages: [server auth, client auth]
  dnsNames: ['*.etcd.data.svc']
