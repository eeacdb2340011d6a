{{/*
As JSON: each kind that the rules which are on judge at admission, with its webhook `rule`.
It has a `condition` if only some of its writes are wanted, and `namespaces` if all of those are in some namespaces.
*/}}
{{- define "dnsguard.judgedKinds" -}}
{{- $enabled := include "dnsguard.enabled" . | fromJsonArray }}
{{- $scopes := include "dnsguard.scopes" . | fromJson }}
{{- $kinds := list }}
{{- range $kind := (.Files.Get "generated/admission.json" | fromJson).validating }}
  {{- $operations := list }}
  {{- $resources := .rule.resources }}
  {{- $namespaces := list }}
  {{- $conditions := list }}
  {{- range .subjects }}
    {{- $scope := get $scopes .scope }}
    {{- $wanted := list }}
    {{- range $operation, $rules := .judgedBy }}
      {{- if include "dnsguard.overlap" (list $rules $enabled) }}{{ $wanted = append $wanted $operation }}{{ end }}
    {{- end }}
    {{- if and $wanted $scope }}
      {{- $operations = concat $operations $wanted }}
      {{- with .subresource }}{{ $resources = append $resources . }}{{ end }}
      {{- $namespaces = concat $namespaces (keys $scope) }}
      {{- $subject := dict "operations" $wanted "scope" $scope "matchCondition" .matchCondition "notBy" .notBy }}
      {{- $conditions = append $conditions (include "dnsguard.cel.isSubject" $subject) }}
    {{- end }}
  {{- end }}
  {{- if $operations }}
    {{- $judged := pick $kind "name" "mutated" "listsAddresses" }}
    {{- $_ := set $judged "rule" (set .rule "operations" (uniq $operations | sortAlpha)) }}
    {{- $_ := set .rule "resources" (uniq $resources) }}
    {{- if not (has "" $namespaces) }}{{ $_ := set $judged "namespaces" $namespaces }}{{ end }}
    {{- if .conditional }}
      {{- $isOther := printf "request.resource.resource != '%s' || request.resource.group != '%s'" (first .rule.resources) (first .rule.apiGroups) }}
      {{- $_ := set $judged "condition" (prepend $conditions $isOther | join " ||\n") }}
    {{- end }}
    {{- $kinds = append $kinds $judged }}
  {{- end }}
{{- end }}
{{- toJson $kinds }}
{{- end }}
