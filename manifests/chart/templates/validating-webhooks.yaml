{{- /*
A write reaches at most one of these webhooks, and that one runs every rule.
The first is there even when it fails open: one that an upgrade added would have no caBundle at first.
*/ -}}
{{- $matches := (.Files.Get "generated/admission.json" | fromJson).validating }}
{{- $changes := include "dnsguard.cel.changesAddresses" . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "dnsguard.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- include "dnsguard.webhook" (dict
    "root" $ "route" "validate" "name" "addresses" "rules" $matches.addresses
    "failClosed" (include "dnsguard.enforcesAddresses" . | eq "true") "skipFailOpenNamespaces" true
    "conditions" (dict "changes-addresses" $changes)
  ) | nindent 2 }}
  {{- include "dnsguard.webhook" (dict
    "root" $ "route" "validate" "name" "rules" "rules" $matches.all "failClosed" false
    "conditions" (dict "not-sent-to-addresses" (printf
      "(%s)\n? %s\n: !(request.resource.resource in ['endpoints', 'endpointslices'])"
      $changes (include "dnsguard.cel.inFailOpenNamespace" .)
    ))
  ) | nindent 2 }}
