# Written by `make generate` from manifests/chart. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: dnsguard-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: dnsguard
  namespace: "dnsguard-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  # A broken dnsguard must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: dnsguard
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: dnsguard
  namespace: "dnsguard-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dnsguard-policy
  namespace: "dnsguard-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
data:
  policy.yaml: |
    mode: enforce
    version: 1
---
# The server copies each valid policy here, and starts from the copy while the one above is broken or missing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dnsguard-last-good-policy
  namespace: "dnsguard-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
---
# The server notes here until when it has checked for reused addresses, to go on from there after a restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dnsguard-quarantine
  namespace: "dnsguard-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: dnsguard
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [endpoints]
    verbs: [list, watch]
  - apiGroups: ["discovery.k8s.io"]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: [servicecidrs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: [networkpolicies]
    verbs: [list, watch]
  - apiGroups: ["policy.networking.k8s.io"]
    resources: [adminnetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["policy.networking.k8s.io"]
    resources: [baselineadminnetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["policy.networking.k8s.io"]
    resources: [clusternetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["cilium.io"]
    resources: [ciliumnetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["cilium.io"]
    resources: [ciliumclusterwidenetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["projectcalico.org"]
    resources: [networkpolicies]
    verbs: [list, watch]
  - apiGroups: ["projectcalico.org"]
    resources: [tier.networkpolicies]
    verbs: [list, watch]
  - apiGroups: ["projectcalico.org"]
    resources: [tiers]
    verbs: [get]
  - apiGroups: ["projectcalico.org"]
    resources: [globalnetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["projectcalico.org"]
    resources: [tier.globalnetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["crd.projectcalico.org"]
    resources: [networkpolicies]
    verbs: [list, watch]
  - apiGroups: ["crd.projectcalico.org"]
    resources: [globalnetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["projectcalico.org"]
    resources: [tiers]
    verbs: [list, watch]
  - apiGroups: ["crd.projectcalico.org"]
    resources: [tiers]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: [statefulsets]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list, watch]
  - apiGroups: ["batch"]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: ["batch"]
    resources: [cronjobs]
    verbs: [list, watch]
  - apiGroups: ["crd.antrea.io"]
    resources: [clusternetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["crd.antrea.io"]
    resources: [networkpolicies]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.aws"]
    resources: [clusternetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.aws"]
    resources: [applicationnetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["networking.gke.io"]
    resources: [fqdnnetworkpolicies]
    verbs: [list, watch]
  - apiGroups: ["kubeovn.io"]
    resources: [security-groups]
    verbs: [list, watch]
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [validatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: ["admissionregistration.k8s.io"]
    resources: [mutatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: ["apiregistration.k8s.io"]
    resources: [apiservices]
    verbs: [list, watch]
  - apiGroups: ["apiextensions.k8s.io"]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: ["externaldns.k8s.io"]
    resources: [dnsendpoints]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: [ingresses]
    verbs: [list, watch]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [httproutes]
    verbs: [list, watch]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [grpcroutes]
    verbs: [list, watch]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [tlsroutes]
    verbs: [list, watch]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [tcproutes]
    verbs: [list, watch]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [udproutes]
    verbs: [list, watch]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [gateways]
    verbs: [list, watch]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [listenersets]
    verbs: [list, watch]
  - apiGroups: ["route.openshift.io"]
    resources: [routes]
    verbs: [list, watch]
  - apiGroups: ["traefik.io"]
    resources: [ingressroutes]
    verbs: [list, watch]
  - apiGroups: ["traefik.io"]
    resources: [ingressroutetcps]
    verbs: [list, watch]
  - apiGroups: ["traefik.io"]
    resources: [ingressrouteudps]
    verbs: [list, watch]
  - apiGroups: ["traefik.containo.us"]
    resources: [ingressroutes]
    verbs: [list, watch]
  - apiGroups: ["traefik.containo.us"]
    resources: [ingressroutetcps]
    verbs: [list, watch]
  - apiGroups: ["traefik.containo.us"]
    resources: [ingressrouteudps]
    verbs: [list, watch]
  - apiGroups: ["networking.istio.io"]
    resources: [gateways]
    verbs: [list, watch]
  - apiGroups: ["networking.istio.io"]
    resources: [virtualservices]
    verbs: [list, watch]
  - apiGroups: ["projectcontour.io"]
    resources: [httpproxies]
    verbs: [list, watch]
  - apiGroups: ["cert-manager.io"]
    resources: [certificates]
    verbs: [list, watch]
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
    verbs: [get, patch]
  # To quarantine addresses that have passed to another namespace's pod. A ValidatingAdmissionPolicy narrows it to that.
  - apiGroups: [""]
    resources: [endpoints]
    verbs: [get, patch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: dnsguard
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: dnsguard
subjects:
  - kind: ServiceAccount
    name: dnsguard
    namespace: "dnsguard-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dnsguard
  namespace: "dnsguard-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
rules:
  # To reserve addresses between replicas.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [dnsguard-last-good-policy, dnsguard-quarantine]
    verbs: [get, patch]
  # With resourceNames, create permits only a server-side apply of that name.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [dnsguard-tls]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dnsguard-cluster-dns
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["cilium-config"]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["coredns","coredns-custom","rke2-coredns-rke2-coredns","node-local-dns"]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["kubelet-config"]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: dnsguard
  namespace: "dnsguard-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: dnsguard
subjects:
  - kind: ServiceAccount
    name: dnsguard
    namespace: "dnsguard-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: dnsguard-cluster-dns
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: dnsguard-cluster-dns
subjects:
  - kind: ServiceAccount
    name: dnsguard
    namespace: "dnsguard-system"
---
apiVersion: v1
kind: Service
metadata:
  name: dnsguard
  namespace: "dnsguard-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: dnsguard
  ports:
    - { name: webhook, port: 443, targetPort: webhook }
    - { name: ops, port: 8080, targetPort: ops }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dnsguard
  namespace: "dnsguard-system"
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  progressDeadlineSeconds: 900
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: dnsguard
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: dnsguard
        app.kubernetes.io/name: dnsguard
        app.kubernetes.io/version: 0.2.0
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
              app.kubernetes.io/name: dnsguard
      containers:
        - name: dnsguard
          image: "dnsguard:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --namespace=dnsguard-system
            - --policy=/etc/dnsguard/policy/policy.yaml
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
            limits:
              memory: 768Mi
            requests:
              cpu: 200m
              memory: 450Mi
          securityContext:
            # The user is the image's, or on OpenShift the one that it assigns.
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: policy, mountPath: /etc/dnsguard/policy, readOnly: true }
      volumes:
        - name: policy
          # Without it a replica still starts, on the last good policy.
          configMap: { name: dnsguard-policy, optional: true }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: dnsguard
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
  - name: mutations.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /mutate/fail-open
        port: 443
    failurePolicy: Ignore
    timeoutSeconds: 1
    sideEffects: None
    reinvocationPolicy: IfNeeded
    rules:
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["services"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
  - name: etcd-metrics.mutations.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /mutate/fail-open
        port: 443
    failurePolicy: Ignore
    timeoutSeconds: 1
    sideEffects: None
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - key: dnsguard.io/etcd-metrics
          operator: In
          values: ["true"]
    rules:
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["UPDATE"],"resources":["services"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
  - name: etcd-service.keep-sans.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /mutate
        port: 443
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: None
    reinvocationPolicy: IfNeeded
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","dnsguard-system"]
    objectSelector:
      matchExpressions:
        - key: dnsguard.io/etcd-service
          operator: Exists
    rules:
      - {"apiGroups":["cert-manager.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["certificates"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
      - name: could-strip-sans
        expression: |-
          oldObject != null && (object.?spec != oldObject.?spec || object.?data != oldObject.?data) &&
          [object, oldObject].all(o, o.metadata.?labels[?'dnsguard.io/etcd-service'].hasValue())
  - name: etcd-service.mutations.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /mutate/fail-open
        port: 443
    failurePolicy: Ignore
    timeoutSeconds: 1
    sideEffects: None
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - key: dnsguard.io/etcd-service
          operator: Exists
    rules:
      - {"apiGroups":["cert-manager.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["certificates"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
      - name: not-sent-to-keep-sans
        expression: |-
          request.?namespace.orValue('') in ["kube-system","dnsguard-system"] ||
          !(oldObject != null && (object.?spec != oldObject.?spec || object.?data != oldObject.?data) &&
          [object, oldObject].all(o, o.metadata.?labels[?'dnsguard.io/etcd-service'].hasValue()))
  - name: etcd-sans.keep-sans.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /mutate
        port: 443
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: None
    reinvocationPolicy: IfNeeded
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","dnsguard-system"]
    objectSelector:
      matchExpressions:
        - key: dnsguard.io/etcd-sans
          operator: In
          values: ["true"]
    rules:
      - {"apiGroups":["controlplane.cluster.x-k8s.io"],"apiVersions":["v1beta2","v1beta1"],"operations":["CREATE","UPDATE"],"resources":["kubeadmcontrolplanes"]}
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["configmaps"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
      - name: could-strip-sans
        expression: |-
          oldObject != null && (object.?spec != oldObject.?spec || object.?data != oldObject.?data) &&
          [object, oldObject].all(o, o.metadata.?labels[?'dnsguard.io/etcd-sans'].orValue('') == 'true')
  - name: etcd-sans.mutations.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /mutate/fail-open
        port: 443
    failurePolicy: Ignore
    timeoutSeconds: 1
    sideEffects: None
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - key: dnsguard.io/etcd-sans
          operator: In
          values: ["true"]
    rules:
      - {"apiGroups":["controlplane.cluster.x-k8s.io"],"apiVersions":["v1beta2","v1beta1"],"operations":["CREATE","UPDATE"],"resources":["kubeadmcontrolplanes"]}
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["configmaps"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
      - name: not-sent-to-keep-sans
        expression: |-
          request.?namespace.orValue('') in ["kube-system","dnsguard-system"] ||
          !(oldObject != null && (object.?spec != oldObject.?spec || object.?data != oldObject.?data) &&
          [object, oldObject].all(o, o.metadata.?labels[?'dnsguard.io/etcd-sans'].orValue('') == 'true'))
      - name: not-sent-to-scoped-rules
        expression: |-
          request.resource.resource != 'configmaps' || !(
          request.resource.resource != 'configmaps' || request.resource.group != '' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (request.namespace == "kube-system" && (object == null ? oldObject : object).metadata.name in ["coredns","coredns-custom","rke2-coredns-rke2-coredns","node-local-dns"] ||
            request.namespace == "openshift-dns" && (object == null ? oldObject : object).metadata.name in ["dns-default"]) &&
            (object == null || (oldObject == null || object.?data != oldObject.?data || object.?binaryData != oldObject.?binaryData)) ||
          request.operation in ["DELETE"] &&
            (request.namespace == "kube-system" && (object == null ? oldObject : object).metadata.name in ["coredns","coredns-custom","rke2-coredns-rke2-coredns","node-local-dns"] ||
            request.namespace == "openshift-dns" && (object == null ? oldObject : object).metadata.name in ["dns-default"]) &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: dnsguard
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
  - name: addresses.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /validate
        port: 443
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","dnsguard-system"]
    rules:
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["services"]}
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["endpoints"]}
      - {"apiGroups":["discovery.k8s.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["endpointslices"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
      - name: changes-addresses
        expression: |-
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
  - name: rules.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /validate/fail-open
        port: 443
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: NoneOnDryRun
    rules:
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["services"]}
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["endpoints"]}
      - {"apiGroups":["discovery.k8s.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["endpointslices"]}
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["namespaces"]}
      - {"apiGroups":["networking.k8s.io"],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["networkpolicies"]}
      - {"apiGroups":["policy.networking.k8s.io"],"apiVersions":["v1alpha1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["adminnetworkpolicies"]}
      - {"apiGroups":["policy.networking.k8s.io"],"apiVersions":["v1alpha1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["baselineadminnetworkpolicies"]}
      - {"apiGroups":["policy.networking.k8s.io"],"apiVersions":["v1alpha2"],"operations":["CREATE","DELETE","UPDATE"],"resources":["clusternetworkpolicies"]}
      - {"apiGroups":["cilium.io"],"apiVersions":["v2"],"operations":["CREATE","DELETE","UPDATE"],"resources":["ciliumnetworkpolicies"]}
      - {"apiGroups":["cilium.io"],"apiVersions":["v2"],"operations":["CREATE","DELETE","UPDATE"],"resources":["ciliumclusterwidenetworkpolicies"]}
      - {"apiGroups":["projectcalico.org"],"apiVersions":["v3"],"operations":["CREATE","DELETE","UPDATE"],"resources":["networkpolicies"]}
      - {"apiGroups":["projectcalico.org"],"apiVersions":["v3"],"operations":["CREATE","DELETE","UPDATE"],"resources":["globalnetworkpolicies"]}
      - {"apiGroups":["crd.projectcalico.org"],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["networkpolicies"]}
      - {"apiGroups":["crd.projectcalico.org"],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["globalnetworkpolicies"]}
      - {"apiGroups":["apps"],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["deployments","deployments/scale"]}
      - {"apiGroups":["apps"],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["statefulsets","statefulsets/scale"]}
      - {"apiGroups":["apps"],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["daemonsets"]}
      - {"apiGroups":["batch"],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["jobs"]}
      - {"apiGroups":["batch"],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["cronjobs"]}
      - {"apiGroups":["externaldns.k8s.io"],"apiVersions":["v1alpha1"],"operations":["CREATE","UPDATE"],"resources":["dnsendpoints"]}
      - {"apiGroups":["networking.k8s.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["ingresses"]}
      - {"apiGroups":["gateway.networking.k8s.io"],"apiVersions":["v1","v1beta1"],"operations":["CREATE","UPDATE"],"resources":["httproutes"]}
      - {"apiGroups":["gateway.networking.k8s.io"],"apiVersions":["v1","v1alpha2"],"operations":["CREATE","UPDATE"],"resources":["grpcroutes"]}
      - {"apiGroups":["gateway.networking.k8s.io"],"apiVersions":["v1","v1alpha3","v1alpha2"],"operations":["CREATE","UPDATE"],"resources":["tlsroutes"]}
      - {"apiGroups":["gateway.networking.k8s.io"],"apiVersions":["v1","v1alpha2"],"operations":["CREATE","UPDATE"],"resources":["tcproutes"]}
      - {"apiGroups":["gateway.networking.k8s.io"],"apiVersions":["v1","v1alpha2"],"operations":["CREATE","UPDATE"],"resources":["udproutes"]}
      - {"apiGroups":["gateway.networking.k8s.io"],"apiVersions":["v1","v1beta1"],"operations":["CREATE","UPDATE"],"resources":["gateways"]}
      - {"apiGroups":["gateway.networking.k8s.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["listenersets"]}
      - {"apiGroups":["route.openshift.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["routes"]}
      - {"apiGroups":["traefik.io"],"apiVersions":["v1alpha1"],"operations":["CREATE","UPDATE"],"resources":["ingressroutes"]}
      - {"apiGroups":["traefik.io"],"apiVersions":["v1alpha1"],"operations":["CREATE","UPDATE"],"resources":["ingressroutetcps"]}
      - {"apiGroups":["traefik.io"],"apiVersions":["v1alpha1"],"operations":["CREATE","UPDATE"],"resources":["ingressrouteudps"]}
      - {"apiGroups":["traefik.containo.us"],"apiVersions":["v1alpha1"],"operations":["CREATE","UPDATE"],"resources":["ingressroutes"]}
      - {"apiGroups":["traefik.containo.us"],"apiVersions":["v1alpha1"],"operations":["CREATE","UPDATE"],"resources":["ingressroutetcps"]}
      - {"apiGroups":["traefik.containo.us"],"apiVersions":["v1alpha1"],"operations":["CREATE","UPDATE"],"resources":["ingressrouteudps"]}
      - {"apiGroups":["networking.istio.io"],"apiVersions":["v1","v1beta1","v1alpha3"],"operations":["CREATE","UPDATE"],"resources":["gateways"]}
      - {"apiGroups":["networking.istio.io"],"apiVersions":["v1","v1beta1","v1alpha3"],"operations":["CREATE","UPDATE"],"resources":["virtualservices"]}
      - {"apiGroups":["projectcontour.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["httpproxies"]}
      - {"apiGroups":["cert-manager.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["certificates"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
      - name: adminnetworkpolicies.policy.networking.k8s.io
        expression: |-
          request.resource.resource != 'adminnetworkpolicies' || request.resource.group != 'policy.networking.k8s.io' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: baselineadminnetworkpolicies.policy.networking.k8s.io
        expression: |-
          request.resource.resource != 'baselineadminnetworkpolicies' || request.resource.group != 'policy.networking.k8s.io' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: ciliumclusterwidenetworkpolicies.cilium.io
        expression: |-
          request.resource.resource != 'ciliumclusterwidenetworkpolicies' || request.resource.group != 'cilium.io' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?specs != oldObject.?specs)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: ciliumnetworkpolicies.cilium.io
        expression: |-
          request.resource.resource != 'ciliumnetworkpolicies' || request.resource.group != 'cilium.io' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?specs != oldObject.?specs)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: clusternetworkpolicies.policy.networking.k8s.io
        expression: |-
          request.resource.resource != 'clusternetworkpolicies' || request.resource.group != 'policy.networking.k8s.io' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: cronjobs.batch
        expression: |-
          request.resource.resource != 'cronjobs' || request.resource.group != 'batch' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec.?jobTemplate.?spec.?template != oldObject.?spec.?jobTemplate.?spec.?template)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: daemonsets.apps
        expression: |-
          request.resource.resource != 'daemonsets' || request.resource.group != 'apps' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec.?template != oldObject.?spec.?template)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"]) ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (request.namespace == "kube-system" ||
            request.namespace == "openshift-dns") &&
            (object == null || (oldObject == null || object.?spec.?template != oldObject.?spec.?template))
      - name: deployments.apps
        expression: |-
          request.resource.resource != 'deployments' || request.resource.group != 'apps' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec.?template != oldObject.?spec.?template)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"]) ||
          request.operation in ["UPDATE"] &&
            (object == null || ((oldObject != null && object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)) && object.?spec.?replicas.orValue(0) == 0)) &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"]) ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (request.namespace == "kube-system" ||
            request.namespace == "openshift-dns") &&
            (object == null || (oldObject == null || object.?spec.?template != oldObject.?spec.?template)) ||
          request.operation in ["DELETE"] &&
            (request.namespace == "kube-system" ||
            request.namespace == "openshift-dns") &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: gateways.gateway.networking.k8s.io
        expression: |-
          request.resource.resource != 'gateways' || request.resource.group != 'gateway.networking.k8s.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations))
      - name: gateways.networking.istio.io
        expression: |-
          request.resource.resource != 'gateways' || request.resource.group != 'networking.istio.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: globalnetworkpolicies.crd.projectcalico.org
        expression: |-
          request.resource.resource != 'globalnetworkpolicies' || request.resource.group != 'crd.projectcalico.org' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: globalnetworkpolicies.projectcalico.org
        expression: |-
          request.resource.resource != 'globalnetworkpolicies' || request.resource.group != 'projectcalico.org' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: grpcroutes.gateway.networking.k8s.io
        expression: |-
          request.resource.resource != 'grpcroutes' || request.resource.group != 'gateway.networking.k8s.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: httpproxies.projectcontour.io
        expression: |-
          request.resource.resource != 'httpproxies' || request.resource.group != 'projectcontour.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: httproutes.gateway.networking.k8s.io
        expression: |-
          request.resource.resource != 'httproutes' || request.resource.group != 'gateway.networking.k8s.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: ingresses.networking.k8s.io
        expression: |-
          request.resource.resource != 'ingresses' || request.resource.group != 'networking.k8s.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: ingressroutes.traefik.containo.us
        expression: |-
          request.resource.resource != 'ingressroutes' || request.resource.group != 'traefik.containo.us' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: ingressroutes.traefik.io
        expression: |-
          request.resource.resource != 'ingressroutes' || request.resource.group != 'traefik.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: ingressroutetcps.traefik.containo.us
        expression: |-
          request.resource.resource != 'ingressroutetcps' || request.resource.group != 'traefik.containo.us' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: ingressroutetcps.traefik.io
        expression: |-
          request.resource.resource != 'ingressroutetcps' || request.resource.group != 'traefik.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: ingressrouteudps.traefik.containo.us
        expression: |-
          request.resource.resource != 'ingressrouteudps' || request.resource.group != 'traefik.containo.us' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: ingressrouteudps.traefik.io
        expression: |-
          request.resource.resource != 'ingressrouteudps' || request.resource.group != 'traefik.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: jobs.batch
        expression: |-
          request.resource.resource != 'jobs' || request.resource.group != 'batch' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)) && (oldObject == null || object.?spec.?template != oldObject.?spec.?template)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: listenersets.gateway.networking.k8s.io
        expression: |-
          request.resource.resource != 'listenersets' || request.resource.group != 'gateway.networking.k8s.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations))
      - name: namespaces
        expression: |-
          request.resource.resource != 'namespaces' || request.resource.group != '' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?metadata.?labels != oldObject.?metadata.?labels)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: networkpolicies.crd.projectcalico.org
        expression: |-
          request.resource.resource != 'networkpolicies' || request.resource.group != 'crd.projectcalico.org' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: networkpolicies.networking.k8s.io
        expression: |-
          request.resource.resource != 'networkpolicies' || request.resource.group != 'networking.k8s.io' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: networkpolicies.projectcalico.org
        expression: |-
          request.resource.resource != 'networkpolicies' || request.resource.group != 'projectcalico.org' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: not-sent-to-addresses
        expression: |-
          (object != null && (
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
                : object.?subsets != oldObject.?subsets))))
          ? request.?namespace.orValue('') in ["kube-system","dnsguard-system"]
          : !(request.resource.resource in ['endpoints', 'endpointslices'])
      - name: not-sent-to-mutations
        expression: |-
          !(request.resource.resource in ["services"] && request.operation in ["CREATE"] ||
          request.resource.resource in ["services"] && request.operation in ["UPDATE"] &&
            [object, oldObject].exists(o, o != null && o.metadata.?labels[?'dnsguard.io/etcd-metrics'].orValue('') == 'true') ||
          request.resource.resource in ["certificates"] && request.operation in ["CREATE","UPDATE"] &&
            [object, oldObject].exists(o, o != null && o.metadata.?labels[?'dnsguard.io/etcd-service'].hasValue()) ||
          request.resource.resource in ["kubeadmcontrolplanes"] && request.operation in ["CREATE","UPDATE"] &&
            [object, oldObject].exists(o, o != null && o.metadata.?labels[?'dnsguard.io/etcd-sans'].orValue('') == 'true') ||
          request.resource.resource in ["configmaps"] && request.operation in ["CREATE","UPDATE"] &&
            [object, oldObject].exists(o, o != null && o.metadata.?labels[?'dnsguard.io/etcd-sans'].orValue('') == 'true'))
      - name: routes.route.openshift.io
        expression: |-
          request.resource.resource != 'routes' || request.resource.group != 'route.openshift.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: services
        expression: |-
          request.resource.resource != 'services' || request.resource.group != '' ||
          request.operation in ["CREATE","UPDATE"] ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"]) ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (request.namespace == "kube-system" ||
            request.namespace == "openshift-dns")
      - name: statefulsets.apps
        expression: |-
          request.resource.resource != 'statefulsets' || request.resource.group != 'apps' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec.?template != oldObject.?spec.?template || object.?spec.?serviceName != oldObject.?spec.?serviceName)) ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"]) ||
          request.operation in ["UPDATE"] &&
            (object == null || (oldObject != null && object.?spec.?replicas.orValue(0) < oldObject.?spec.?replicas.orValue(0)) || (oldObject != null && object.?spec.?ordinals != oldObject.?spec.?ordinals)) &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
      - name: tcproutes.gateway.networking.k8s.io
        expression: |-
          request.resource.resource != 'tcproutes' || request.resource.group != 'gateway.networking.k8s.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: tlsroutes.gateway.networking.k8s.io
        expression: |-
          request.resource.resource != 'tlsroutes' || request.resource.group != 'gateway.networking.k8s.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: udproutes.gateway.networking.k8s.io
        expression: |-
          request.resource.resource != 'udproutes' || request.resource.group != 'gateway.networking.k8s.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
      - name: virtualservices.networking.istio.io
        expression: |-
          request.resource.resource != 'virtualservices' || request.resource.group != 'networking.istio.io' ||
          request.operation in ["CREATE","UPDATE"] &&
            (object == null || (oldObject == null || object.?spec != oldObject.?spec || object.?metadata.?annotations != oldObject.?metadata.?annotations || object.?metadata.?labels != oldObject.?metadata.?labels))
  - name: mutated.rules.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /validate/fail-open
        port: 443
    failurePolicy: Ignore
    timeoutSeconds: 1
    sideEffects: NoneOnDryRun
    rules:
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["services"]}
      - {"apiGroups":["cert-manager.io"],"apiVersions":["v1"],"operations":["CREATE","UPDATE"],"resources":["certificates"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
      - name: not-sent-to-addresses
        expression: |-
          (object != null && (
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
                : object.?subsets != oldObject.?subsets))))
          ? request.?namespace.orValue('') in ["kube-system","dnsguard-system"]
          : !(request.resource.resource in ['endpoints', 'endpointslices'])
      - name: sent-to-mutations
        expression: |-
          request.resource.resource in ["services"] && request.operation in ["CREATE"] ||
          request.resource.resource in ["services"] && request.operation in ["UPDATE"] &&
            [object, oldObject].exists(o, o != null && o.metadata.?labels[?'dnsguard.io/etcd-metrics'].orValue('') == 'true') ||
          request.resource.resource in ["certificates"] && request.operation in ["CREATE","UPDATE"] &&
            [object, oldObject].exists(o, o != null && o.metadata.?labels[?'dnsguard.io/etcd-service'].hasValue()) ||
          request.resource.resource in ["kubeadmcontrolplanes"] && request.operation in ["CREATE","UPDATE"] &&
            [object, oldObject].exists(o, o != null && o.metadata.?labels[?'dnsguard.io/etcd-sans'].orValue('') == 'true') ||
          request.resource.resource in ["configmaps"] && request.operation in ["CREATE","UPDATE"] &&
            [object, oldObject].exists(o, o != null && o.metadata.?labels[?'dnsguard.io/etcd-sans'].orValue('') == 'true')
      - name: services
        expression: |-
          request.resource.resource != 'services' || request.resource.group != '' ||
          request.operation in ["CREATE","UPDATE"] ||
          request.operation in ["DELETE"] &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"]) ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (request.namespace == "kube-system" ||
            request.namespace == "openshift-dns")
  - name: scoped.rules.dnsguard.io
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: dnsguard
        namespace: "dnsguard-system"
        path: /validate/fail-open
        port: 443
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: NoneOnDryRun
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: ["kube-system","openshift-dns"]
    rules:
      - {"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","DELETE","UPDATE"],"resources":["configmaps"]}
    matchConditions:
      - name: not-the-control-plane
        expression: |-
          !(request.userInfo.username in ["system:apiserver","system:kube-controller-manager","system:serviceaccount:kube-system:endpoint-controller","system:serviceaccount:kube-system:endpointslice-controller","system:serviceaccount:kube-system:endpointslicemirroring-controller"])
      - name: configmaps
        expression: |-
          request.resource.resource != 'configmaps' || request.resource.group != '' ||
          request.operation in ["CREATE","DELETE","UPDATE"] &&
            (request.namespace == "kube-system" && (object == null ? oldObject : object).metadata.name in ["coredns","coredns-custom","rke2-coredns-rke2-coredns","node-local-dns"] ||
            request.namespace == "openshift-dns" && (object == null ? oldObject : object).metadata.name in ["dns-default"]) &&
            (object == null || (oldObject == null || object.?data != oldObject.?data || object.?binaryData != oldObject.?binaryData)) ||
          request.operation in ["DELETE"] &&
            (request.namespace == "kube-system" && (object == null ? oldObject : object).metadata.name in ["coredns","coredns-custom","rke2-coredns-rke2-coredns","node-local-dns"] ||
            request.namespace == "openshift-dns" && (object == null ? oldObject : object).metadata.name in ["dns-default"]) &&
            !(request.userInfo.username in ["system:serviceaccount:kube-system:generic-garbage-collector","system:serviceaccount:kube-system:namespace-controller","system:serviceaccount:kube-system:cronjob-controller","system:serviceaccount:kube-system:ttl-after-finished-controller","system:serviceaccount:kube-system:horizontal-pod-autoscaler"])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: dnsguard-endpoints
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
  annotations:
    admissions.enforcer/disabled: "true"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [endpoints]
        operations: [UPDATE]
  matchConditions:
    - name: dnsguard-alone
      expression: request.userInfo.username == 'system:serviceaccount:dnsguard-system:dnsguard'
  variables:
    - name: old
      expression: "oldObject.?subsets.orValue(null) == null ? [] : oldObject.subsets"
    - name: new
      expression: "object.?subsets.orValue(null) == null ? [] : object.subsets"
    - name: added
      expression: >-
        [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, size(variables.old) + i < size(variables.new), variables.new[size(variables.old) + i])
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
    - message: dnsguard may add or remove no subset
      expression: size(variables.new) == size(variables.old) && size(variables.new) <= 12500
    - message: dnsguard may only turn addresses not-ready
      expression: >-
        [0,50,100,150,200,250,300,350,400,450,500,550,600,650,700,750,800,850,900,950,1000,1050,1100,1150,1200,1250,1300,1350,1400,1450,1500,1550,1600,1650,1700,1750,1800,1850,1900,1950,2000,2050,2100,2150,2200,2250,2300,2350,2400,2450].all(high,
          high >= size(variables.new) || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49].all(low,
          high + low >= size(variables.new) || variables.new[high + low] == variables.old[high + low] ||
          [variables.new[high + low]].all(now, [variables.old[high + low]].all(was,
            now.?ports == was.?ports && (!has(now.addresses)
            ? now.notReadyAddresses == was.addresses + was.?notReadyAddresses.orValue([])
            : [[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(was.addresses) - size(now.addresses), now.notReadyAddresses[i])].all(moved,
              now.notReadyAddresses == moved + was.?notReadyAddresses.orValue([]) &&
              now.addresses == was.addresses.filter(a, !(a in moved)) && moved.all(a, a in was.addresses)))))))
    - message: dnsguard may only turn addresses not-ready
      expression: >-
        [2500,2550,2600,2650,2700,2750,2800,2850,2900,2950,3000,3050,3100,3150,3200,3250,3300,3350,3400,3450,3500,3550,3600,3650,3700,3750,3800,3850,3900,3950,4000,4050,4100,4150,4200,4250,4300,4350,4400,4450,4500,4550,4600,4650,4700,4750,4800,4850,4900,4950].all(high,
          high >= size(variables.new) || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49].all(low,
          high + low >= size(variables.new) || variables.new[high + low] == variables.old[high + low] ||
          [variables.new[high + low]].all(now, [variables.old[high + low]].all(was,
            now.?ports == was.?ports && (!has(now.addresses)
            ? now.notReadyAddresses == was.addresses + was.?notReadyAddresses.orValue([])
            : [[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(was.addresses) - size(now.addresses), now.notReadyAddresses[i])].all(moved,
              now.notReadyAddresses == moved + was.?notReadyAddresses.orValue([]) &&
              now.addresses == was.addresses.filter(a, !(a in moved)) && moved.all(a, a in was.addresses)))))))
    - message: dnsguard may only turn addresses not-ready
      expression: >-
        [5000,5050,5100,5150,5200,5250,5300,5350,5400,5450,5500,5550,5600,5650,5700,5750,5800,5850,5900,5950,6000,6050,6100,6150,6200,6250,6300,6350,6400,6450,6500,6550,6600,6650,6700,6750,6800,6850,6900,6950,7000,7050,7100,7150,7200,7250,7300,7350,7400,7450].all(high,
          high >= size(variables.new) || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49].all(low,
          high + low >= size(variables.new) || variables.new[high + low] == variables.old[high + low] ||
          [variables.new[high + low]].all(now, [variables.old[high + low]].all(was,
            now.?ports == was.?ports && (!has(now.addresses)
            ? now.notReadyAddresses == was.addresses + was.?notReadyAddresses.orValue([])
            : [[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(was.addresses) - size(now.addresses), now.notReadyAddresses[i])].all(moved,
              now.notReadyAddresses == moved + was.?notReadyAddresses.orValue([]) &&
              now.addresses == was.addresses.filter(a, !(a in moved)) && moved.all(a, a in was.addresses)))))))
    - message: dnsguard may only turn addresses not-ready
      expression: >-
        [7500,7550,7600,7650,7700,7750,7800,7850,7900,7950,8000,8050,8100,8150,8200,8250,8300,8350,8400,8450,8500,8550,8600,8650,8700,8750,8800,8850,8900,8950,9000,9050,9100,9150,9200,9250,9300,9350,9400,9450,9500,9550,9600,9650,9700,9750,9800,9850,9900,9950].all(high,
          high >= size(variables.new) || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49].all(low,
          high + low >= size(variables.new) || variables.new[high + low] == variables.old[high + low] ||
          [variables.new[high + low]].all(now, [variables.old[high + low]].all(was,
            now.?ports == was.?ports && (!has(now.addresses)
            ? now.notReadyAddresses == was.addresses + was.?notReadyAddresses.orValue([])
            : [[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(was.addresses) - size(now.addresses), now.notReadyAddresses[i])].all(moved,
              now.notReadyAddresses == moved + was.?notReadyAddresses.orValue([]) &&
              now.addresses == was.addresses.filter(a, !(a in moved)) && moved.all(a, a in was.addresses)))))))
    - message: dnsguard may only turn addresses not-ready
      expression: >-
        [10000,10050,10100,10150,10200,10250,10300,10350,10400,10450,10500,10550,10600,10650,10700,10750,10800,10850,10900,10950,11000,11050,11100,11150,11200,11250,11300,11350,11400,11450,11500,11550,11600,11650,11700,11750,11800,11850,11900,11950,12000,12050,12100,12150,12200,12250,12300,12350,12400,12450].all(high,
          high >= size(variables.new) || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49].all(low,
          high + low >= size(variables.new) || variables.new[high + low] == variables.old[high + low] ||
          [variables.new[high + low]].all(now, [variables.old[high + low]].all(was,
            now.?ports == was.?ports && (!has(now.addresses)
            ? now.notReadyAddresses == was.addresses + was.?notReadyAddresses.orValue([])
            : [[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(was.addresses) - size(now.addresses), now.notReadyAddresses[i])].all(moved,
              now.notReadyAddresses == moved + was.?notReadyAddresses.orValue([]) &&
              now.addresses == was.addresses.filter(a, !(a in moved)) && moved.all(a, a in was.addresses)))))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: dnsguard-endpointslices
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
  annotations:
    admissions.enforcer/disabled: "true"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["discovery.k8s.io"]
        apiVersions: [v1]
        resources: [endpointslices]
        operations: [UPDATE]
  matchConditions:
    - name: dnsguard-alone
      expression: request.userInfo.username == 'system:serviceaccount:dnsguard-system:dnsguard'
  variables:
    - name: old
      expression: "oldObject.?endpoints.orValue(null) == null ? [] : oldObject.endpoints"
    - name: new
      expression: "object.?endpoints.orValue(null) == null ? [] : object.endpoints"
    - name: added
      expression: >-
        [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, size(variables.old) + i < size(variables.new), variables.new[size(variables.old) + i])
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
    - message: dnsguard may change no port
      expression: object.?ports == oldObject.?ports
    - message: dnsguard may add or remove no address
      expression: >-
        size(variables.new) >= size(variables.old) && size(variables.new) <= size(variables.old) + 16 &&
        variables.new.map(e, size(e.addresses)).sum() == variables.old.map(e, size(e.addresses)).sum()
    - message: dnsguard may only turn addresses not-ready
      expression: >-
        [0,50,100,150,200,250,300,350,400,450,500,550,600,650,700,750,800,850,900,950].all(high, high >= size(variables.new) || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49].all(low,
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: dnsguard-endpoints
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: dnsguard-endpoints
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: dnsguard-endpointslices
  labels:
    app.kubernetes.io/name: dnsguard
    app.kubernetes.io/instance: "dnsguard"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: dnsguard-endpointslices
  validationActions: [Deny]
