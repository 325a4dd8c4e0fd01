# A CSI driver for which each node is a topology. Every node provisions its own volumes, in both binding modes.
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: hostpath.csi.k8s.io}
spec: {attachRequired: false, podInfoOnMount: true, fsGroupPolicy: File}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: csi-hostpath}
provisioner: hostpath.csi.k8s.io
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: Namespace
metadata: {name: csi-hostpath}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: driver, namespace: csi-hostpath}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: csi-hostpath}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: csi-hostpath}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: csi-hostpath}
subjects: [{kind: ServiceAccount, name: driver, namespace: csi-hostpath}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: driver, namespace: csi-hostpath}
spec:
  selector: {matchLabels: {app: csi-hostpath}}
  template:
    metadata: {labels: {app: csi-hostpath}}
    spec:
      serviceAccountName: driver
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: driver
          image: registry.k8s.io/sig-storage/hostpathplugin:v1.17.1
          args: ["--endpoint=unix:///csi/csi.sock", --nodeid=$(NODE_NAME), --statedir=/volumes]
          env: &env
            - {name: GOMAXPROCS, value: "1"}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          securityContext: {privileged: true}
          volumeMounts:
            - &socket {name: socket, mountPath: /csi}
            - {name: volumes, mountPath: /volumes}
            - {name: pods, mountPath: /var/lib/kubelet/pods, mountPropagation: Bidirectional}
        - name: registrar
          image: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.14.0
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/csi-hostpath/csi.sock
            - --timeout=30s
          env: *env
          volumeMounts: [*socket, {name: registration, mountPath: /registration}]
        - name: provisioner
          image: registry.k8s.io/sig-storage/csi-provisioner:v5.3.0
          args:
            - --csi-address=/csi/csi.sock
            - --node-deployment
            - --node-deployment-base-delay=1s
            - --strict-topology
            - --immediate-topology=false
          env: *env
          volumeMounts: [*socket]
      volumes:
        - {name: socket, hostPath: {path: /var/lib/kubelet/plugins/csi-hostpath, type: DirectoryOrCreate}}
        - {name: volumes, hostPath: {path: /var/lib/csi-hostpath, type: DirectoryOrCreate}}
        - {name: pods, hostPath: {path: /var/lib/kubelet/pods, type: Directory}}
        - {name: registration, hostPath: {path: /var/lib/kubelet/plugins_registry, type: Directory}}
