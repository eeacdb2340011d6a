{{/*
One entry of a webhook configuration.
Takes root, name, route, failClosed and rules, and optionally onlyCall, namespaces or skipFailOpenNamespaces,
optIn (label and value), and conditions (name: CEL).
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
  timeoutSeconds: {{ include "dnsguard.timeoutSeconds" . }}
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
  {{- with .namespaces }}
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: In
        values: {{ toJson . }}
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
  {{- with .rules }}
  rules:
    {{- range . }}
    - {{ toJson . }}
    {{- end }}
  {{- end }}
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

{{/*
A write can wait for three calls: the mutating webhook, its reinvocation, and the validating webhook. So a webhook that
fails open gets a third of failOpenTimeoutSeconds, or two thirds if its writes reach no other.
*/}}
{{- define "dnsguard.timeoutSeconds" -}}
{{- $values := .root.Values.webhook }}
{{- /* `--reuse-values` leaves out the values that an older chart didn't have. */}}
{{- $third := div ($values.failOpenTimeoutSeconds | default 3) 3 }}
{{- $share := .onlyCall | default false | ternary (mul $third 2) $third }}
{{- .failClosed | ternary $values.timeoutSeconds (min $share $values.timeoutSeconds) }}
{{- end }}

{{- define "dnsguard.configurationMetadata" -}}
name: dnsguard
labels:
  {{- include "dnsguard.labels" . | nindent 2 }}
{{- /* Without this, AKS adds selectors that exempt kube-system and conflict with the next upgrade. */}}
{{- $annotations := dict "admissions.enforcer/disabled" "true" }}
{{- if .Values.certManager.enabled }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (print .Release.Namespace "/dnsguard") }}
{{- end }}
annotations:
  {{- mustMergeOverwrite $annotations (.Values.webhook.annotations | default dict) | toYaml | nindent 2 }}
{{- end }}
