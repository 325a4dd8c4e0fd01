# The lab's device plugin and DRA driver, in one program.
apiVersion: v1
kind: Namespace
metadata: {name: devices}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: devices, namespace: devices}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: devices}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [get, list, watch, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: devices}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: devices}
subjects: [{kind: ServiceAccount, name: devices, namespace: devices}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: devices, namespace: devices}
spec:
  selector: {matchLabels: {app: devices}}
  template:
    metadata: {labels: {app: devices}}
    spec:
      serviceAccountName: devices
      priorityClassName: system-node-critical
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers:
        - name: devices
          image: localhost/nodespec/devices:1
          env:
            - {name: GOMAXPROCS, value: "1"}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          volumeMounts:
            - {name: plugins, mountPath: /var/lib/kubelet/device-plugins}
            - {name: driver, mountPath: /var/lib/kubelet/plugins/nic.nodespec.test}
            - {name: registration, mountPath: /var/lib/kubelet/plugins_registry}
            - {name: cdi, mountPath: /var/run/cdi}
      volumes:
        - {name: plugins, hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}}
        - {name: driver, hostPath: {path: /var/lib/kubelet/plugins/nic.nodespec.test, type: DirectoryOrCreate}}
        - {name: registration, hostPath: {path: /var/lib/kubelet/plugins_registry, type: Directory}}
        - {name: cdi, hostPath: {path: /var/run/cdi, type: DirectoryOrCreate}}
