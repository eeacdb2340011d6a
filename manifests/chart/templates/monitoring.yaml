{{- if .Values.monitoring.enabled }}
{{- $labels := merge (include "dnsguard.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if not .Values.webhook.url }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: dnsguard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "dnsguard.selector" . | nindent 6 }}
  endpoints:
    - port: ops
---
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: dnsguard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
