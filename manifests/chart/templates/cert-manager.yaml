{{- if .Values.certManager.enabled }}
{{- if .Values.webhook.url }}
{{- fail "certManager.enabled cannot be used with webhook.url: a server outside the cluster cannot mount the certificate" }}
{{- end }}
{{- if not .Values.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: dnsguard-self-signed
  {{- include "dnsguard.metadata" . | nindent 2 }}
spec:
  selfSigned: {}
---
# A long-lived authority, so that renewing the serving certificate leaves caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: dnsguard-ca
  {{- include "dnsguard.metadata" . | nindent 2 }}
spec:
  isCA: true
  commonName: dnsguard-ca
  secretName: dnsguard-ca
  duration: 87600h
  privateKey: { algorithm: ECDSA, rotationPolicy: Never }
  issuerRef: { name: dnsguard-self-signed }
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: dnsguard-ca
  {{- include "dnsguard.metadata" . | nindent 2 }}
spec:
  ca: { secretName: dnsguard-ca }
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: dnsguard
  {{- include "dnsguard.metadata" . | nindent 2 }}
spec:
  secretName: dnsguard-tls
  dnsNames: [dnsguard.{{ .Release.Namespace }}.svc]
  usages: [digital signature, server auth]
  privateKey: { algorithm: ECDSA, rotationPolicy: Always }
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "name" "dnsguard-ca") | toYaml | nindent 4 }}
{{- end }}
