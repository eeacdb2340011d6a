{{- if and .Values.networkPolicy.enabled (not .Values.webhook.url) -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dnsguard
  {{- include "dnsguard.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "dnsguard.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 8443, protocol: TCP }]
      from: {{ toJson .Values.networkPolicy.webhookFrom }}
    - ports: [{ port: 8080, protocol: TCP }]
      from: {{ toJson .Values.networkPolicy.metricsFrom }}
{{- end }}
