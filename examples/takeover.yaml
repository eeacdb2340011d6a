# Namespace tenant gives its own name to the address of Pod shop/db-0.
apiVersion: v1
kind: Endpoints
metadata: { name: x, namespace: tenant }
subsets:
  - addresses: [{ ip: 10.244.1.10, hostname: evil }]
    ports: [{ port: 5432 }]
