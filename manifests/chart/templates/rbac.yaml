{{- $watches := include "dnsguard.watches" . | fromJson -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: dnsguard
  {{- include "dnsguard.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dnsguard
  labels:
    {{- include "dnsguard.labels" . | nindent 4 }}
rules:
  {{- with get $watches "" }}
  {{- include "dnsguard.watchRules" . | nindent 2 }}
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # To name another namespace's object only to a writer who may read it.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # To tell an aggregated API server from other pods that send reviews.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
  # To notice the emergency switch and, without cert-manager, to fill in caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [dnsguard]
    verbs: {{ .Values.certManager.enabled | ternary "[get]" "[get, patch]" }}
  {{- if include "dnsguard.quarantines" . }}
  # To quarantine addresses that have passed to another namespace's pod. A ValidatingAdmissionPolicy narrows it to that.
  - apiGroups: [""]
    resources: [endpoints]
    verbs: [get, patch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: dnsguard
  labels:
    {{- include "dnsguard.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: dnsguard
subjects:
  - kind: ServiceAccount
    name: dnsguard
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dnsguard
  {{- include "dnsguard.metadata" . | nindent 2 }}
rules:
  # To reserve addresses between replicas.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [dnsguard-last-good-policy, dnsguard-quarantine]
    verbs: [get, patch]
  {{- if not .Values.certManager.enabled }}
  # With resourceNames, create permits only a server-side apply of that name.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [dnsguard-tls]
    verbs: [get, create, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: dnsguard
  {{- include "dnsguard.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: dnsguard
subjects:
  - kind: ServiceAccount
    name: dnsguard
    namespace: {{ .Release.Namespace | quote }}
{{- range $namespace, $inNamespace := omit $watches "" }}
{{- if include "dnsguard.namespaceExists" (dict "root" $ "name" $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dnsguard-cluster-dns
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "dnsguard.labels" $ | nindent 4 }}
rules:
  {{- include "dnsguard.watchRules" $inNamespace | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: dnsguard-cluster-dns
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "dnsguard.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: dnsguard-cluster-dns
subjects:
  - kind: ServiceAccount
    name: dnsguard
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
