# SPDX-License-Identifier: GPL-2.0-only
apiVersion: v1
kind: Namespace
metadata:
  name: paddock
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: paddock
  namespace: paddock
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: paddock}
  template:
    metadata:
      labels: {app.kubernetes.io/name: paddock}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      # It reaches the node's files through PID 1.
      hostPID: true
      # It uses no network, and so need not wait for the cluster's.
      hostNetwork: true
      containers:
        - name: paddock
          image: localhost/paddock:0.1.0
          imagePullPolicy: IfNotPresent
          securityContext: {privileged: true}
          terminationMessagePolicy: FallbackToLogsOnError
          # No memory limit: the kernel charges the tables to the container that loads them.
          resources:
            requests: {cpu: 10m, memory: 128Mi}
          readinessProbe:
            exec: {command: [paddock-node, ready]}
            periodSeconds: 15
            timeoutSeconds: 60
            failureThreshold: 1
          volumeMounts:
            - {name: boundaries, mountPath: /boundaries, readOnly: true}
      volumes:
        - name: boundaries
          configMap: {name: boundaries}
