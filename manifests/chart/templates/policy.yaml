{{- include "dnsguard.checkPolicy" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: dnsguard-policy
  {{- include "dnsguard.metadata" . | nindent 2 }}
data:
  policy.yaml: |
    {{- include "dnsguard.policy" . | nindent 4 }}
