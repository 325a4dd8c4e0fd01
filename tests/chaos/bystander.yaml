# Somebody else's NFD, rule and pinned pod. IMAGE and NFD_IMAGE stand for the lab's images.
apiVersion: v1
kind: Namespace
metadata: {name: bystander}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: nfd, namespace: bystander}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: bystander}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: nfd, namespace: bystander}]
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: bystander}
spec:
  rules:
    - name: debian
      labels: {feature.node.kubernetes.io/bystander: "true"}
      taints: [{key: feature.node.kubernetes.io/bystander, value: "true", effect: PreferNoSchedule}]
      matchFeatures: [{feature: system.osrelease, matchExpressions: {ID: {op: Exists}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: master, namespace: bystander}
spec:
  selector: {matchLabels: {app: master}}
  template:
    metadata: {labels: {app: master}}
    spec:
      nodeName: worker-1
      serviceAccountName: nfd
      tolerations: [{operator: Exists}]
      containers:
        - name: master
          image: NFD_IMAGE
          command: [nfd-master, -enable-taints]
          env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: worker, namespace: bystander}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      serviceAccountName: nfd
      tolerations: [{operator: Exists}]
      containers:
        - name: worker
          image: NFD_IMAGE
          command: [nfd-worker, '-options={"core": {"sleepInterval": "1h"}}']
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
          volumeMounts:
            - {name: sys, mountPath: /host-sys, readOnly: true}
            - {name: release, mountPath: /host-etc/os-release, readOnly: true}
      volumes:
        - {name: sys, hostPath: {path: /sys}}
        - {name: release, hostPath: {path: /etc/os-release}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: updater, namespace: bystander}
spec:
  selector: {matchLabels: {app: updater}}
  template:
    metadata: {labels: {app: updater}}
    spec:
      nodeName: worker-2
      serviceAccountName: nfd
      tolerations: [{operator: Exists}]
      containers:
        - name: updater
          image: NFD_IMAGE
          command: [nfd-topology-updater, -sleep-interval=5s]
          securityContext: {runAsUser: 0}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NODE_ADDRESS, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
          volumeMounts:
            - {name: sys, mountPath: /host-sys, readOnly: true}
            - {name: kubelet, mountPath: /host-var/lib/kubelet, readOnly: true}
      volumes:
        - {name: sys, hostPath: {path: /sys}}
        - {name: kubelet, hostPath: {path: /var/lib/kubelet}}
---
# Like a packet-processing program, it narrows its own affinity to one of its CPUs.
apiVersion: v1
kind: Pod
metadata: {name: router, namespace: bystander}
spec:
  nodeName: worker-2
  serviceAccountName: nfd
  terminationGracePeriodSeconds: 1
  containers:
    - name: router
      image: IMAGE
      command: [sh, -c, 'exec taskset -c $(cut -d- -f1 /sys/fs/cgroup/cpuset.cpus.effective) sleep 2147483647']
      resources: {limits: {cpu: "2", memory: 100Mi}}
---
apiVersion: v1
kind: Namespace
metadata: {name: team}
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: team}
spec:
  limits: [{type: Container, default: {cpu: "2", memory: 256Mi}}]
