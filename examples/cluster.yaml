# A snapshot of a small cluster. Namespace shop runs a database, and namespace data is about to run etcd.
apiVersion: v1
kind: Namespace
metadata: { name: shop }
---
apiVersion: v1
kind: Namespace
metadata: { name: tenant }
---
apiVersion: v1
kind: Namespace
metadata: { name: data }
---
apiVersion: v1
kind: Node
metadata: { name: node-1 }
spec: { podCIDR: 10.244.1.0/24 }
---
apiVersion: v1
kind: Pod
metadata: { name: db-0, namespace: shop, labels: { app: db } }
spec:
  nodeName: node-1
  hostname: db-0
  subdomain: db
  containers: [{ name: db, image: example.invalid/db }]
status:
  phase: Running
  podIP: 10.244.1.10
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Service
metadata: { name: db, namespace: shop }
spec:
  clusterIP: None
  selector: { app: db }
  ports: [{ port: 5432 }]
---
apiVersion: v1
kind: Service
metadata: { name: x, namespace: tenant }
spec:
  clusterIP: None
  ports: [{ port: 5432 }]
---
apiVersion: v1
kind: Endpoints
metadata: { name: x, namespace: tenant }
