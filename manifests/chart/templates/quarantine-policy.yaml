{{- /*
RBAC can only let dnsguard patch all of an object. These policies leave it one change: to turn addresses not-ready.

An expression may cost a million steps, and quarantine must work on the largest object that dnsguard reads. So each list is
walked once, and only a few entries may be picked out from among others: see src/controller/quarantine/withdraw.ts.
Kubernetes 1.30 can't walk two lists side by side, so an index is made of two digits.
*/ -}}
{{- $picked := 16 }}
{{- $digit := until 50 }}

{{- define "dnsguard.quarantinePolicy" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: dnsguard-{{ .resource }}
  labels:
    {{- include "dnsguard.labels" .root | nindent 4 }}
spec:
  policyName: dnsguard-{{ .resource }}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: dnsguard-{{ .resource }}
  labels:
    {{- include "dnsguard.labels" .root | nindent 4 }}
  annotations:
    admissions.enforcer/disabled: "true"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [{{ quote .group }}]
        apiVersions: [v1]
        resources: [{{ .resource }}]
        operations: [UPDATE]
  matchConditions:
    - name: dnsguard-alone
      expression: request.userInfo.username == 'system:serviceaccount:{{ .root.Release.Namespace }}:dnsguard'
  variables:
    - name: old
      expression: "oldObject.?{{ .list }}.orValue(null) == null ? [] : oldObject.{{ .list }}"
    - name: new
      expression: "object.?{{ .list }}.orValue(null) == null ? [] : object.{{ .list }}"
    - name: added
      expression: >-
        {{ toJson (until .picked) }}.map(i, size(variables.old) + i < size(variables.new), variables.new[size(variables.old) + i])
  validations:
    - message: dnsguard may change no label, owner or finalizer
      expression: >-
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers
    - message: dnsguard may change no annotation but its own
      expression: >-
        [object.metadata.?annotations.orValue({})].all(now, [oldObject.metadata.?annotations.orValue({})].all(was,
          now == was ||
          now.all(k, k == 'dnsguard.io/quarantined' || k in was && now[k] == was[k]) && was.all(k, k in now)))
{{- end }}

{{- if include "dnsguard.quarantines" . }}
{{ include "dnsguard.quarantinePolicy" (dict "root" . "group" "" "resource" "endpoints" "list" "subsets" "picked" $picked) }}
    - message: dnsguard may add or remove no subset
      expression: size(variables.new) == size(variables.old) && size(variables.new) <= 12500
    {{- /* Each subset is as it was, or all its ready addresses, or a few of them, now stand first among the others. */}}
    {{- range $first := untilStep 0 12500 2500 }}
    - message: dnsguard may only turn addresses not-ready
      expression: >-
        {{ toJson (untilStep $first (int (add $first 2500)) 50) }}.all(high,
          high >= size(variables.new) || {{ toJson $digit }}.all(low,
          high + low >= size(variables.new) || variables.new[high + low] == variables.old[high + low] ||
          [variables.new[high + low]].all(now, [variables.old[high + low]].all(was,
            now.?ports == was.?ports && (!has(now.addresses)
            ? now.notReadyAddresses == was.addresses + was.?notReadyAddresses.orValue([])
            : [{{ toJson (until $picked) }}.map(i, i < size(was.addresses) - size(now.addresses), now.notReadyAddresses[i])].all(moved,
              now.notReadyAddresses == moved + was.?notReadyAddresses.orValue([]) &&
              now.addresses == was.addresses.filter(a, !(a in moved)) && moved.all(a, a in was.addresses)))))))
    {{- end }}
---
{{ include "dnsguard.quarantinePolicy" (dict "root" . "group" "discovery.k8s.io" "resource" "endpointslices" "list" "endpoints" "picked" $picked) }}
    - message: dnsguard may change no port
      expression: object.?ports == oldObject.?ports
    - message: dnsguard may add or remove no address
      expression: >-
        size(variables.new) >= size(variables.old) && size(variables.new) <= size(variables.old) + {{ $picked }} &&
        variables.new.map(e, size(e.addresses)).sum() == variables.old.map(e, size(e.addresses)).sum()
    {{- /* Each endpoint is as it was, or is now not ready, or has given addresses to a new one at the end that is not ready. */}}
    - message: dnsguard may only turn addresses not-ready
      expression: >-
        {{ toJson (untilStep 0 1000 50) }}.all(high, high >= size(variables.new) || {{ toJson $digit }}.all(low,
          high + low >= size(variables.old) || variables.new[high + low] == variables.old[high + low] ||
          [variables.new[high + low]].all(now, [variables.old[high + low]].all(was,
            now.?hostname == was.?hostname && now.?targetRef == was.?targetRef && now.?nodeName == was.?nodeName &&
            now.?zone == was.?zone && now.?hints == was.?hints && (now.addresses == was.addresses
            ? now.conditions.ready == false && now.conditions.serving == false
            : now.?conditions == was.?conditions && now.addresses == was.addresses.filter(a, a in now.addresses) &&
              was.addresses.all(a, a in now.addresses || variables.added.exists(e, a in e.addresses)))))))
    - message: dnsguard may only turn addresses not-ready
      expression: >-
        variables.added.all(e, e.conditions.ready == false && e.conditions.serving == false &&
          variables.old.exists(was, was.?hostname == e.?hostname && e.addresses.all(a, a in was.addresses)))
{{- end }}
