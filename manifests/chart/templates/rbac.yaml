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
  {{- range $group, $resources := (.Files.Get "generated/admission.json" | fromJson).watched }}
  - apiGroups: [{{ $group | quote }}]
    resources: [{{ join ", " $resources }}]
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- if not .Values.certManager.enabled }}
  # To fill in caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
    resourceNames: [dnsguard]
    verbs: [get, patch]
  {{- end }}
  {{- if include "dnsguard.policy" . | fromYaml | dig "quarantine" "enabled" false }}
  # To quarantine claims that have gone bad.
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
