# Who calls whom, for `dnsguard graph`. Add it to cluster.yaml.
apiVersion: v1
kind: Service
metadata: { name: orders, namespace: shop }
spec:
  selector: { app: orders }
  ports: [{ name: grpc, port: 80 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: orders, namespace: shop }
spec:
  selector: { matchLabels: { app: orders } }
  template:
    metadata: { labels: { app: orders } }
    spec:
      containers:
        - name: main
          image: example.invalid/orders
          env: [{ name: DATABASE_URL, value: 'postgres://db:5432/orders' }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: reports, namespace: data }
spec:
  selector: { matchLabels: { app: reports } }
  template:
    metadata: { labels: { app: reports } }
    spec:
      containers:
        - name: main
          image: example.invalid/reports
          args: ['--source=db.shop:5432', '--orders=http://orders.shop', '--stock=http://stock.shop.svc']
