# The default StorageClass: a folder on the node where the claim's first pod is scheduled.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local-path
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: rancher.io/local-path
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: Namespace
metadata: {name: local-path-storage}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: provisioner, namespace: local-path-storage}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: local-path-provisioner}
rules:
  - {apiGroups: [""], resources: [nodes, persistentvolumeclaims], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [update]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: local-path-provisioner}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: local-path-provisioner}
subjects: [{kind: ServiceAccount, name: provisioner, namespace: local-path-storage}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: provisioner, namespace: local-path-storage}
rules:
  - {apiGroups: [""], resources: [configmaps, pods/log], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: provisioner, namespace: local-path-storage}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: provisioner}
subjects: [{kind: ServiceAccount, name: provisioner, namespace: local-path-storage}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: provisioner, namespace: local-path-storage}
data:
  config.json: |
    {
      "cmdTimeoutSeconds": 600,
      "nodePathMap": [{"node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": ["/var/lib/local-path"]}]
    }
  setup: install -d -m 777 "${VOL_DIR:?}"
  teardown: rm -rf -- "${VOL_DIR:?}"
  helperPod.yaml: |
    apiVersion: v1
    kind: Pod
    metadata: {name: folder}
    spec:
      automountServiceAccountToken: false
      tolerations: [{operator: Exists}]
      containers: [{name: helper-pod, image: "docker.io/library/busybox:1.37.0"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: provisioner, namespace: local-path-storage}
spec:
  selector: {matchLabels: {app: local-path-provisioner}}
  template:
    metadata: {labels: {app: local-path-provisioner}}
    spec:
      serviceAccountName: provisioner
      # Scenarios taint and fill the nodes, and must not evict it by doing so.
      priorityClassName: system-cluster-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: provisioner
          image: docker.io/rancher/local-path-provisioner:v0.0.37
          command: [/usr/bin/local-path-provisioner, start]
          args:
            - --namespace=local-path-storage
            - --service-account-name=provisioner
            - --configmap-name=provisioner
            - --config=/config/config.json
            - --helper-image=docker.io/library/busybox:1.37.0
          env: [{name: GOMAXPROCS, value: "1"}]
          volumeMounts: [{name: config, mountPath: /config, readOnly: true}]
      volumes: [{name: config, configMap: {name: provisioner}}]
