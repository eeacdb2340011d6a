{{/* Stops Helm, before it changes anything, on a policy that values.schema.json lets through and the server refuses. */}}
{{- define "dnsguard.checkPolicy" -}}
{{- if gt (len (include "dnsguard.policy" .)) 1048575 }}
  {{- fail "policy: must be at most 1 MiB as YAML" }}
{{- end }}
{{- $inPolicy := (.Values.policy).ruleset }}
{{- if and .Values.ruleset $inPolicy (ne (print .Values.ruleset) (print $inPolicy)) }}
  {{- fail "ruleset and policy.ruleset differ: set only one of them" }}
{{- end }}
{{- range .Files.Get "generated/policy-formats.json" | fromJsonArray }}
  {{- include "dnsguard.checkFormat" (dict "format" . "path" .path "value" $.Values.policy "field" "policy") }}
{{- end }}
{{- end }}

{{/* Follows `path` into `value`, and holds the strings at its end to `format`. A * stands for each item of a list. */}}
{{- define "dnsguard.checkFormat" -}}
{{- $step := first .path }}
{{- if not $step }}
  {{- if or (not (regexMatch .format.pattern .value)) (and .format.except (regexMatch .format.except .value)) }}
    {{- fail (printf "%s: must be %s, not %q" .field .format.title .value) }}
  {{- end }}
{{- else if eq $step "*" }}
  {{- range $index, $item := .value }}
    {{- $field := printf "%s[%v]" $.field $index }}
    {{- include "dnsguard.checkFormat" (dict "format" $.format "path" (rest $.path) "value" $item "field" $field) }}
  {{- end }}
{{- else if and .value (hasKey .value $step) }}
  {{- $field := print .field "." $step }}
  {{- include "dnsguard.checkFormat" (dict "format" .format "path" (rest .path) "value" (get .value $step) "field" $field) }}
{{- end }}
{{- end }}
