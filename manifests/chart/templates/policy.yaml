{{- include "dnsguard.checkPolicy" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: dnsguard-policy
  {{- include "dnsguard.metadata" . | nindent 2 }}
data:
  policy.yaml: |
    {{- include "dnsguard.policy" . | nindent 4 }}
---
# The server copies each valid policy here, and starts from the copy while the one above is broken or missing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dnsguard-last-good-policy
  {{- include "dnsguard.metadata" . | nindent 2 }}
---
# The server notes here until when it has checked for reused addresses, to go on from there after a restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dnsguard-quarantine
  {{- include "dnsguard.metadata" . | nindent 2 }}
