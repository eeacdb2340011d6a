# One team's site, and another team's load balancer that asks for the same name.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: site, namespace: shop }
spec:
  ingressClassName: public
  rules:
    - host: www.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }
---
apiVersion: v1
kind: Service
metadata:
  name: front
  namespace: tenant
  annotations:
    external-dns.kubernetes.io/hostname: www.example.com
    external-dns.kubernetes.io/ttl: '60'
spec:
  type: LoadBalancer
  ports: [{ port: 80 }]
