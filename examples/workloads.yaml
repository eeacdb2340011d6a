# Two workloads for cluster.yaml, each with a name that won't resolve.
apiVersion: apps/v1
kind: Deployment
metadata: { name: api, namespace: tenant }
spec:
  selector: { matchLabels: { app: api } }
  template:
    metadata: { labels: { app: api } }
    spec:
      containers:
        - name: api
          image: example.invalid/api
          env:
            - { name: DATABASE_URL, value: 'postgres://api@db:5432/orders' }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent, namespace: tenant }
spec:
  selector: { matchLabels: { app: agent } }
  template:
    metadata: { labels: { app: agent } }
    spec:
      hostNetwork: true
      containers:
        - name: agent
          image: example.invalid/agent
          args: [--report-to=db.shop.svc:5432]
