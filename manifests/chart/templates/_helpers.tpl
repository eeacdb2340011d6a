{{- define "dnsguard.selector" -}}
app.kubernetes.io/name: dnsguard
{{- end }}

{{- define "dnsguard.labels" -}}
{{ include "dnsguard.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The namespace and labels of a namespaced object. Names are fixed: a cluster has one dnsguard. */}}
{{- define "dnsguard.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "dnsguard.labels" . | nindent 2 }}
{{- end }}
