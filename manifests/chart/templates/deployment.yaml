{{- if not .Values.webhook.url -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dnsguard
  {{- include "dnsguard.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  progressDeadlineSeconds: 900
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "dnsguard.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "dnsguard.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- $annotations := deepCopy .Values.podAnnotations }}
      {{- with .Values.webhook.clientCA }}
      {{- $_ := set $annotations "checksum/client-ca" (sha256sum .) }}
      {{- end }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: dnsguard
      # It must keep working when cluster DNS doesn't.
      dnsPolicy: Default
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "dnsguard.selector" . | nindent 14 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: dnsguard
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --namespace={{ .Release.Namespace }}
            - --policy=/etc/dnsguard/policy/policy.yaml
            {{- if .Values.certManager.enabled }}
            - --tls-cert=/etc/dnsguard/tls/tls.crt
            - --tls-key=/etc/dnsguard/tls/tls.key
            {{- end }}
            {{- if .Values.webhook.clientCA }}
            - --client-ca=/etc/dnsguard/client-ca/ca.crt
            {{- end }}
          ports:
            - name: webhook
              containerPort: 8443
            - name: ops
              containerPort: 8080
          # Ten minutes for a large cluster's first sync.
          startupProbe:
            httpGet: { path: /readyz, port: ops }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: { path: /readyz, port: ops }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          livenessProbe:
            httpGet: { path: /healthz, port: ops }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            # The user is the image's, or on OpenShift the one that it assigns.
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: policy, mountPath: /etc/dnsguard/policy, readOnly: true }
            {{- if .Values.certManager.enabled }}
            - { name: tls, mountPath: /etc/dnsguard/tls, readOnly: true }
            {{- end }}
            {{- if .Values.webhook.clientCA }}
            - { name: client-ca, mountPath: /etc/dnsguard/client-ca, readOnly: true }
            {{- end }}
      volumes:
        - name: policy
          # Without it a replica still starts, on the last good policy.
          configMap: { name: dnsguard-policy, optional: true }
        {{- if .Values.certManager.enabled }}
        - name: tls
          secret: { secretName: dnsguard-tls }
        {{- end }}
        {{- if .Values.webhook.clientCA }}
        - name: client-ca
          configMap: { name: dnsguard-client-ca }
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: dnsguard
  {{- include "dnsguard.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "dnsguard.selector" . | nindent 4 }}
  ports:
    - { name: webhook, port: 443, targetPort: webhook }
    - { name: ops, port: 8080, targetPort: ops }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: dnsguard
  {{- include "dnsguard.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # A broken dnsguard must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "dnsguard.selector" . | nindent 6 }}
{{- with .Values.webhook.clientCA }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dnsguard-client-ca
  {{- include "dnsguard.metadata" $ | nindent 2 }}
data:
  ca.crt: {{ . | quote }}
{{- end }}
{{- end }}
