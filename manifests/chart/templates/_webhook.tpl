{{/*
One entry of a webhook configuration.
Takes root, name, route, failClosed, rules, and optionally skipFailOpenNamespaces, optIn (label and value) and conditions (name: CEL).
caBundle is left out, so that an upgrade keeps the one that dnsguard or cert-manager wrote.
*/}}
{{- define "dnsguard.webhook" -}}
{{- $path := printf "/%s%s" .route (.failClosed | ternary "" "/fail-open") -}}
- name: {{ .name }}.dnsguard.io
  admissionReviewVersions: [v1]
  clientConfig:
    {{- with .root.Values.webhook.url }}
    url: {{ print (trimSuffix "/" .) $path | quote }}
    {{- else }}
    service:
      name: dnsguard
      namespace: {{ .root.Release.Namespace | quote }}
      path: {{ $path }}
      port: 443
    {{- end }}
  failurePolicy: {{ .failClosed | ternary "Fail" "Ignore" }}
  timeoutSeconds: {{ .root.Values.webhook.timeoutSeconds }}
  {{- if eq .route "mutate" }}
  sideEffects: None
  reinvocationPolicy: IfNeeded
  {{- else }}
  sideEffects: NoneOnDryRun
  {{- end }}
  {{- if .skipFailOpenNamespaces }}
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values: {{ include "dnsguard.failOpenNamespaces" .root }}
  {{- end }}
  {{- with .optIn }}
  objectSelector:
    matchExpressions:
      - key: {{ .label }}
        {{- with .value }}
        operator: In
        values: [{{ quote . }}]
        {{- else }}
        operator: Exists
        {{- end }}
  {{- end }}
  rules:
    {{- toYaml .rules | nindent 4 }}
  matchConditions:
    - name: not-the-control-plane
      expression: |-
        {{- include "dnsguard.cel.notControlPlane" .root | nindent 8 }}
    {{- range $name, $expression := .conditions }}
    - name: {{ $name }}
      expression: |-
        {{- $expression | nindent 8 }}
    {{- end }}
{{- end }}

{{- define "dnsguard.configurationMetadata" -}}
name: dnsguard
labels:
  {{- include "dnsguard.labels" . | nindent 2 }}
{{- if .Values.certManager.enabled }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/dnsguard
{{- end }}
{{- end }}
