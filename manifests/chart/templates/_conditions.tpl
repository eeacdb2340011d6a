{{/*
CEL for matchConditions. An expression that fails, or passes the API server's cost limit, rejects the write.
So every field is optional, and long lists are compared whole and never walked.
*/}}

{{- define "dnsguard.cel.notControlPlane" -}}
!(request.userInfo.username in {{ (.Files.Get "generated/admission.json" | fromJson).controlPlaneWriters | toJson }})
{{- end }}

{{- define "dnsguard.failOpenNamespaces" -}}
{{ concat (list "kube-system" .Release.Namespace) .Values.webhook.failOpenNamespaces | uniq | toJson }}
{{- end }}

{{- define "dnsguard.cel.inFailOpenNamespace" -}}
request.?namespace.orValue('') in {{ include "dnsguard.failOpenNamespaces" . }}
{{- end }}

{{/*
The write leaves the object with addresses, and changes them or, on endpoints, the labels that publish them.
Endpoints with a leader annotation are not mirrored. A subset's ports matter only beside other subsets.
*/}}
{{- define "dnsguard.cel.changesAddresses" -}}
object != null && (
  request.resource.resource == 'services' ?
    has(object.spec.externalIPs) && (oldObject == null || object.spec.?externalIPs != oldObject.spec.?externalIPs)
  : request.resource.resource == 'endpointslices' ?
    object.?endpoints.orValue(null) != null && size(object.endpoints) > 0 && (
      oldObject == null || object.metadata.?labels != oldObject.metadata.?labels ||
      object.?endpoints != oldObject.?endpoints)
  : request.resource.resource == 'endpoints' &&
    has(object.subsets) && (
      oldObject == null || object.metadata.?labels != oldObject.metadata.?labels ||
      [object, oldObject].exists_one(o, o.metadata.?annotations[?'control-plane.alpha.kubernetes.io/leader'].hasValue()) ||
      (size(object.subsets) == 1 && size(oldObject.?subsets.orValue([])) == 1 ?
        object.subsets[0].?addresses != oldObject.subsets[0].?addresses ||
        object.subsets[0].?notReadyAddresses != oldObject.subsets[0].?notReadyAddresses
      : object.?subsets != oldObject.?subsets)))
{{- end }}

{{/* Given an opt-in: the object `o` has its label. */}}
{{- define "dnsguard.cel.optsIn" -}}
o.metadata.?labels[?{{ squote .label }}]{{ with .value }}.orValue('') == {{ squote . }}{{ else }}.hasValue(){{ end }}
{{- end }}

{{/* The write matches the rules of a mutating webhook, and its objectSelector, which reads the old object too. */}}
{{- define "dnsguard.cel.isSentToMutations" -}}
{{- $matches := (.Files.Get "generated/admission.json" | fromJson).mutating }}
{{- $tests := list }}
{{- range $match := prepend $matches.optIn (dict "rules" $matches.always) }}
  {{- range .rules }}
    {{- $test := printf "request.resource.resource in %s && request.operation in %s" (toJson .resources) (toJson .operations) }}
    {{- if $match.label }}
      {{- $test = printf "%s &&\n  [object, oldObject].exists(o, o != null && %s)" $test (include "dnsguard.cel.optsIn" $match) }}
    {{- end }}
    {{- $tests = append $tests $test }}
  {{- end }}
{{- end }}
{{- join " ||\n" $tests }}
{{- end }}

{{/* Given an opt-in: an UPDATE that could strip what was injected. Taking the label off opts out. */}}
{{- define "dnsguard.cel.couldStripSans" -}}
oldObject != null && (object.?spec != oldObject.?spec || object.?data != oldObject.?data) &&
[object, oldObject].all(o, {{ include "dnsguard.cel.optsIn" . }})
{{- end }}

{{/* Given a resource's operations, scope, matchCondition and the users that it is notBy: the write is one that a rule judges. */}}
{{- define "dnsguard.cel.isSubject" -}}
{{- $tests := list (printf "request.operation in %s" (toJson .operations)) }}
{{- $places := list }}
{{- range $namespace, $names := omit .scope "" }}
  {{- /* The deletion of a collection has no request.name. */}}
  {{- $isNamed := printf " && (object == null ? oldObject : object).metadata.name in %s" (toJson $names) }}
  {{- $places = append $places (printf "request.namespace == %q%s" $namespace (empty $names | ternary "" $isNamed)) }}
{{- end }}
{{- with $places }}{{ $tests = append $tests (printf "(%s)" (join " ||\n  " .)) }}{{ end }}
{{- with .matchCondition }}{{ $tests = append $tests (printf "(object == null || %s)" .) }}{{ end }}
{{- with .notBy }}{{ $tests = append $tests (printf "!(request.userInfo.username in %s)" (toJson .)) }}{{ end }}
{{- join " &&\n  " $tests }}
{{- end }}
