# SPDX-License-Identifier: GPL-2.0-only
# `make manifest` puts the resources' definitions before this.
---
apiVersion: v1
kind: Namespace
metadata:
  name: paddock
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
# Some clusters, such as GKE's, admit the agent's priority only in a namespace that has a quota for it.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: paddock-agent
  namespace: paddock
  labels: {app.kubernetes.io/part-of: paddock}
spec:
  hard: {pods: 1M}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-node-critical]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: paddock-agent
  namespace: paddock
  labels: {app.kubernetes.io/part-of: paddock}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paddock-agent
  labels: {app.kubernetes.io/part-of: paddock}
rules:
  - {apiGroups: [paddock.dev], resources: [clusterboundaries, boundaries], verbs: [list, watch]}
  - {apiGroups: [''], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [''], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: paddock-agent
  labels: {app.kubernetes.io/part-of: paddock}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paddock-agent}
subjects:
  - {kind: ServiceAccount, name: paddock-agent, namespace: paddock}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: paddock-agent
  namespace: paddock
  labels: {app.kubernetes.io/part-of: paddock}
rules:
  - {apiGroups: [paddock.dev], resources: [nodereports], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: paddock-agent
  namespace: paddock
  labels: {app.kubernetes.io/part-of: paddock}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: paddock-agent}
subjects:
  - {kind: ServiceAccount, name: paddock-agent, namespace: paddock}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: paddock-agent
  namespace: default
  labels: {app.kubernetes.io/part-of: paddock}
rules:
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], resourceNames: [kubernetes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: paddock-agent
  namespace: default
  labels: {app.kubernetes.io/part-of: paddock}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: paddock-agent}
subjects:
  - {kind: ServiceAccount, name: paddock-agent, namespace: paddock}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: paddock-status
  namespace: paddock
  labels: {app.kubernetes.io/part-of: paddock}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paddock-status
  labels: {app.kubernetes.io/part-of: paddock}
rules:
  - {apiGroups: [paddock.dev], resources: [clusterboundaries, boundaries], verbs: [list, watch]}
  - {apiGroups: [paddock.dev], resources: [clusterboundaries/status, boundaries/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: paddock-status
  labels: {app.kubernetes.io/part-of: paddock}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paddock-status}
subjects:
  - {kind: ServiceAccount, name: paddock-status, namespace: paddock}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: paddock-status
  namespace: paddock
  labels: {app.kubernetes.io/part-of: paddock}
rules:
  - {apiGroups: [paddock.dev], resources: [nodereports], verbs: [list, watch]}
  - {apiGroups: [''], resources: [pods], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: paddock-status
  namespace: paddock
  labels: {app.kubernetes.io/part-of: paddock}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: paddock-status}
subjects:
  - {kind: ServiceAccount, name: paddock-status, namespace: paddock}
---
# Whoever may view or administer a namespace may do so with its Boundaries.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paddock-view
  labels: {app.kubernetes.io/part-of: paddock, rbac.authorization.k8s.io/aggregate-to-view: 'true'}
rules:
  - {apiGroups: [paddock.dev], resources: [boundaries], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paddock-admin
  labels: {app.kubernetes.io/part-of: paddock, rbac.authorization.k8s.io/aggregate-to-admin: 'true'}
rules:
  - {apiGroups: [paddock.dev], resources: [boundaries], verbs: [create, update, patch, delete, deletecollection]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: paddock-agent
  namespace: paddock
  labels: {app.kubernetes.io/part-of: paddock}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: paddock-agent}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: paddock-agent}
      annotations: {prometheus.io/scrape: 'true', prometheus.io/port: '9753', prometheus.io/path: /metrics.txt}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      serviceAccountName: paddock-agent
      automountServiceAccountToken: false
      # The installer reaches the node's files through PID 1.
      hostPID: true
      # It need not wait for the cluster's network.
      hostNetwork: true
      terminationGracePeriodSeconds: 1
      initContainers:
        - name: install
          image: localhost/paddock:0.1.0
          imagePullPolicy: IfNotPresent
          command: [paddock-install, add]
          securityContext: {privileged: true}
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - {name: PADDOCK_NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: PADDOCK_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
          volumeMounts:
            - {name: paddock-agent-token, mountPath: /credentials, readOnly: true}
      containers:
        - name: metrics
          image: localhost/paddock:0.1.0
          imagePullPolicy: IfNotPresent
          command: [httpd, -f, -p, '9753', -h, /public]
          securityContext:
            runAsUser: 65534
            runAsGroup: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          ports:
            - {name: metrics, containerPort: 9753}
          # These stand for the agent too, which is a service of the node's.
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          readinessProbe:
            httpGet: {port: metrics, path: /ready}
            timeoutSeconds: 5
          volumeMounts:
            - {name: public, mountPath: /public, readOnly: true}
      volumes:
        # The agent finds it by this name. The kubelet fills it even while the pod is held.
        - name: paddock-agent-token
          projected:
            defaultMode: 0400
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3600}
              - configMap: {name: kube-root-ca.crt}
        - name: public
          hostPath: {path: /run/paddock/agent/public, type: DirectoryOrCreate}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: paddock-status
  namespace: paddock
  labels: {app.kubernetes.io/part-of: paddock}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: paddock-status}
  template:
    metadata:
      labels: {app.kubernetes.io/name: paddock-status}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      serviceAccountName: paddock-status
      containers:
        - name: status
          image: localhost/paddock:0.1.0
          imagePullPolicy: IfNotPresent
          command: [/node/paddock-agent, statuses]
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - {name: PADDOCK_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          securityContext:
            runAsUser: 65534
            runAsGroup: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
