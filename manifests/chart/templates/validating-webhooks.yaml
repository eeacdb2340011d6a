{{- /*
A write reaches at most one of these webhooks, and that one runs every rule.

  addresses      a write that changes addresses, outside the namespaces that fail open
  scoped.rules   kinds that are judged only in cluster DNS's namespaces
  mutated.rules  kinds that a mutating webhook can be sent too, which leaves less time
  rules          all other kinds

Only the first can fail closed. It is there under every policy: one that an upgrade added would have no caBundle at first.
*/ -}}
{{- $addressRules := list }}
{{- $groups := dict }}
{{- range include "dnsguard.judgedKinds" . | fromJsonArray }}
  {{- if .listsAddresses }}
    {{- $addressRules = append $addressRules (set (deepCopy .rule) "operations" (list "CREATE" "UPDATE")) }}
  {{- end }}
  {{- $name := empty .namespaces | ternary (.mutated | ternary "mutated.rules" "rules") "scoped.rules" }}
  {{- $_ := set $groups $name (append (get $groups $name | default list) .) }}
{{- end }}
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
  {{- $onlyCall := true }}
  {{- range get $groups $name | default list }}
    {{- $rules = append $rules .rule }}
    {{- $namespaces = concat $namespaces (.namespaces | default list) }}
    {{- $onlyCall = and $onlyCall (not .mutated) }}
    {{- if .condition }}{{ $_ := set $conditions .name .condition }}{{ end }}
    {{- if .listsAddresses }}{{ $_ := set $conditions "not-sent-to-addresses" $notSentToAddresses }}{{ end }}
  {{- end }}
  {{- if $rules }}
  {{- include "dnsguard.webhook" (dict
    "root" $ "route" "validate" "name" $name "rules" $rules "failClosed" false "onlyCall" $onlyCall
    "namespaces" (uniq $namespaces | sortAlpha) "conditions" $conditions
  ) | nindent 2 }}
  {{- end }}
  {{- end }}
