{{/* The policy in force, as YAML: the user's keys over the preset. */}}
{{- define "dnsguard.policy" -}}
{{- $preset := get (.Files.Get "generated/presets.json" | fromJson) .Values.preset }}
{{- $policy := mustMergeOverwrite $preset (deepCopy .Values.policy) }}
{{- range $scope := prepend ($policy.overrides | default list) $policy }}
  {{- /* Helm reads a bare `off` as false. */}}
  {{- if eq (toString $scope.mode) "false" }}{{ $_ := set $scope "mode" "off" }}{{ end }}
  {{- range $id, $mode := $scope.rules }}
    {{- if eq (toString $mode) "false" }}{{ $_ := set $scope.rules $id "off" }}{{ end }}
  {{- end }}
{{- end }}
{{- /* Helm writes YAML 1.1 and the server reads 1.2. They differ on three line breaks, and both read JSON. */}}
{{- $json := toPrettyJson $policy | replace "\u0085" `\u0085` }}
{{- regexMatch `\\u(0085|2028|2029)` $json | ternary $json (toYaml $policy) }}
{{- end }}

{{/* "true" if some address rule can deny in some namespace, and otherwise empty. */}}
{{- define "dnsguard.enforcesAddresses" -}}
{{- $policy := include "dnsguard.policy" . | fromYaml }}
{{- $modes := list }}
{{- range $id := (.Files.Get "generated/admission.json" | fromJson).addressRules }}
  {{- $general := get ($policy.rules | default dict) $id }}
  {{- $modes = append $modes ($general | default $policy.mode | default "enforce") }}
  {{- range $policy.overrides }}
    {{- /* A rule that is off comes back only by name. */}}
    {{- $modes = append $modes (get (.rules | default dict) $id | default (eq $general "off" | ternary "off" .mode)) }}
  {{- end }}
{{- end }}
{{- if or (has "enforce" $modes) (has "strict" $modes) }}true{{ end }}
{{- end }}
