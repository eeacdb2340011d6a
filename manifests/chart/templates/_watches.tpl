{{/* As JSON: what the rules and mutations that are on need to watch, by namespace. "" is the whole cluster. */}}
{{- define "dnsguard.watches" -}}
{{- $enabled := include "dnsguard.enabled" . | fromJsonArray }}
{{- $scopes := include "dnsguard.scopes" . | fromJson }}
{{- $byNamespace := dict }}
{{- range $watch := (.Files.Get "generated/admission.json" | fromJson).watches }}
  {{- if include "dnsguard.overlap" (list .neededBy $enabled) }}
    {{- range $namespace, $names := get $scopes .scope }}
      {{- $one := set (pick $watch "group" "resource" "verbs") "names" $names }}
      {{- $_ := set $byNamespace $namespace (append (get $byNamespace $namespace | default list) $one | uniq) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toJson $byNamespace }}
{{- end }}

{{/* Takes one namespace's watches, and gives the RBAC rules for them. */}}
{{- define "dnsguard.watchRules" -}}
{{- range $index, $watch := . }}
{{- if $index }}{{ "\n" }}{{ end -}}
- apiGroups: [{{ quote .group }}]
  resources: [{{ .resource }}]
  {{- with .names }}
  resourceNames: {{ toJson . }}
  {{- end }}
  verbs: [{{ join ", " .verbs }}]
{{- end }}
{{- end }}

{{/*
Takes root and name. "true" if a Role can be made in that namespace, and otherwise empty.
`helm template` sees no cluster. It takes every namespace to exist, but OpenShift's only where that API is served.
*/}}
{{- define "dnsguard.namespaceExists" -}}
{{- if lookup "v1" "Namespace" "" "kube-system" }}
  {{- if or (eq .name .root.Release.Namespace) (lookup "v1" "Namespace" "" .name) }}true{{ end }}
{{- else if or (ne .name "openshift-dns") (.root.Capabilities.APIVersions.Has "operator.openshift.io/v1") -}}
  true
{{- end }}
{{- end }}
