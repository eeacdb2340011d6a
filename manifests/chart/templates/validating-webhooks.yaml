{{- /*
A write reaches at most one of these webhooks, and that one runs every rule.

  addresses      a write that changes addresses, outside the namespaces that fail open
  scoped.rules   kinds that are judged only in cluster DNS's namespaces
  mutated.rules  writes that a mutating webhook is sent too, which leaves less time
  rules          all other writes

Only the first can fail closed. It is there under every policy: one that an upgrade added would have no caBundle at first.
*/ -}}
{{- $addressRules := list }}
{{- $groups := dict }}
{{- range include "dnsguard.judgedKinds" . | fromJsonArray }}
  {{- if .listsAddresses }}
    {{- $addressRules = append $addressRules (set (deepCopy .rule) "operations" (list "CREATE" "UPDATE")) }}
  {{- end }}
  {{- $kind := . }}
  {{- range empty .namespaces | ternary (.mutated | ternary (list "rules" "mutated.rules") (list "rules")) (list "scoped.rules") }}
    {{- $_ := set $groups . (append (get $groups . | default list) $kind) }}
  {{- end }}
{{- end }}
{{- $isMutated := include "dnsguard.cel.isSentToMutations" . }}
{{- $changes := include "dnsguard.cel.changesAddresses" . }}
{{- $notSentToAddresses := printf "(%s)\n? %s\n: !(request.resource.resource in ['endpoints', 'endpointslices'])"
  $changes (include "dnsguard.cel.inFailOpenNamespace" .) -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "dnsguard.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- include "dnsguard.webhook" (dict
    "root" $ "route" "validate" "name" "addresses" "rules" $addressRules
    "failClosed" (include "dnsguard.enforcesAddresses" . | eq "true") "skipFailOpenNamespaces" true
    "conditions" (dict "changes-addresses" $changes)
  ) | nindent 2 }}
  {{- range $name := list "rules" "mutated.rules" "scoped.rules" }}
  {{- $rules := list }}
  {{- $namespaces := list }}
  {{- $conditions := dict }}
  {{- range get $groups $name | default list }}
    {{- $rules = append $rules .rule }}
    {{- $namespaces = concat $namespaces (.namespaces | default list) }}
    {{- if and .mutated (eq $name "rules") }}
      {{- $_ := set $conditions "not-sent-to-mutations" (printf "!(%s)" $isMutated) }}
    {{- else if .mutated }}
      {{- $_ := set $conditions "sent-to-mutations" $isMutated }}
    {{- end }}
    {{- if .condition }}{{ $_ := set $conditions .name .condition }}{{ end }}
    {{- if .listsAddresses }}{{ $_ := set $conditions "not-sent-to-addresses" $notSentToAddresses }}{{ end }}
  {{- end }}
  {{- if $rules }}
  {{- include "dnsguard.webhook" (dict
    "root" $ "route" "validate" "name" $name "rules" $rules "failClosed" false "onlyCall" (ne $name "mutated.rules")
    "namespaces" (uniq $namespaces | sortAlpha) "conditions" $conditions
  ) | nindent 2 }}
  {{- end }}
  {{- end }}
