# A change to cluster.yaml: the Service db no longer selects the database's pod.
apiVersion: v1
kind: Service
metadata: { name: db, namespace: shop }
spec:
  clusterIP: None
  selector: { app: postgres }
  ports: [{ port: 5432 }]
