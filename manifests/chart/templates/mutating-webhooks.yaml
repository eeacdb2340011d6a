{{- /* A write reaches at most one of these webhooks, and that one runs every mutation. */ -}}
{{- $matches := (.Files.Get "generated/admission.json" | fromJson).mutating }}
{{- $judgedKinds := include "dnsguard.judgedKinds" . | fromJsonArray }}
{{- $switches := (include "dnsguard.policy" . | fromYaml).mutations | default dict -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "dnsguard.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- include "dnsguard.webhook" (dict
    "root" $ "route" "mutate" "name" "mutations" "rules" $matches.always "failClosed" false
  ) | nindent 2 }}
  {{- range $optIn := $matches.optIn }}
  {{- if not .failClosed }}
  {{- include "dnsguard.webhook" (dict
    "root" $ "route" "mutate" "name" (print .name ".mutations") "rules" .rules "optIn" $optIn "failClosed" false
  ) | nindent 2 }}
  {{- continue }}
  {{- end }}
  {{- $enabled := false }}
  {{- range .mutations }}{{ $enabled = or $enabled (dig . true $switches) }}{{ end }}
  {{- $strips := include "dnsguard.cel.couldStripSans" $optIn }}
  {{- include "dnsguard.webhook" (dict
    "root" $ "route" "mutate" "name" (print .name ".keep-sans") "rules" .rules "optIn" $optIn
    "failClosed" $enabled "skipFailOpenNamespaces" true
    "conditions" (dict "could-strip-sans" $strips)
  ) | nindent 2 }}
  {{- $conditions := dict "not-sent-to-keep-sans" (printf "%s ||\n!(%s)" (include "dnsguard.cel.inFailOpenNamespace" $) $strips) }}
  {{- /* No mutation changes cluster DNS's ConfigMaps, and their validating webhook has the time that this one would take. */}}
  {{- range $rule := .rules }}
    {{- range $judgedKinds }}
      {{- if and (not .mutated) (has .name $rule.resources) }}
        {{- $_ := set $conditions "not-sent-to-scoped-rules" (printf "request.resource.resource != '%s' || !(\n%s)" .name .condition) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- include "dnsguard.webhook" (dict
    "root" $ "route" "mutate" "name" (print .name ".mutations") "rules" .rules "optIn" $optIn "failClosed" false
    "conditions" $conditions
  ) | nindent 2 }}
  {{- end }}
