# Volcano's scheduler and controllers, without its webhook. The CRDs have no schema, and so default no field.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: jobs.batch.volcano.sh}
spec:
  group: batch.volcano.sh
  names: {kind: Job, plural: jobs}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {status: {}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podgroups.scheduling.volcano.sh}
spec:
  group: scheduling.volcano.sh
  names: {kind: PodGroup, plural: podgroups}
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.scheduling.volcano.sh}
spec:
  group: scheduling.volcano.sh
  names: {kind: Queue, plural: queues}
  scope: Cluster
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {status: {}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: commands.bus.volcano.sh}
spec:
  group: bus.volcano.sh
  names: {kind: Command, plural: commands}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: numatopologies.nodeinfo.volcano.sh}
spec:
  group: nodeinfo.volcano.sh
  names: {kind: Numatopology, plural: numatopologies}
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: hypernodes.topology.volcano.sh}
spec:
  group: topology.volcano.sh
  names: {kind: HyperNode, plural: hypernodes}
  scope: Cluster
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources: {status: {}}
---
apiVersion: v1
kind: Namespace
metadata: {name: volcano-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: volcano, namespace: volcano-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: volcano}
rules:
  - apiGroups: [batch.volcano.sh, bus.volcano.sh, nodeinfo.volcano.sh, scheduling.volcano.sh, topology.volcano.sh]
    resources: ["*"]
    verbs: ["*"]
  - apiGroups: [""]
    resources: [pods, pods/status, pods/binding, events, services, configmaps, secrets, persistentvolumeclaims]
    verbs: [get, list, watch, create, update, patch, delete]
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [nodes, namespaces, replicationcontrollers, resourcequotas], verbs: [get, list, watch]}
  - apiGroups: [apps, batch, policy, resource.k8s.io, scheduling.k8s.io, storage.k8s.io]
    resources: ["*"]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: volcano}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: volcano}
subjects: [{kind: ServiceAccount, name: volcano, namespace: volcano-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scheduler, namespace: volcano-system}
data:
  # One tier, so that a pod is evicted only if every plugin agrees.
  scheduler.conf: |
    actions: enqueue, allocate, backfill, preempt, reclaim
    tiers:
      - plugins:
          - name: priority
          - name: gang
          - name: conformance
          - name: predicates
          - name: capacity
          - name: nodeorder
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scheduler, namespace: volcano-system}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: volcano-scheduler}}
  template:
    metadata: {labels: {app: volcano-scheduler}}
    spec:
      serviceAccountName: volcano
      priorityClassName: system-cluster-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: scheduler
          image: docker.io/volcanosh/vc-scheduler:v1.14.4
          args: [--scheduler-conf=/config/scheduler.conf, --leader-elect=false]
          env: [{name: GOMAXPROCS, value: "1"}]
          volumeMounts: [{name: config, mountPath: /config, readOnly: true}]
      volumes: [{name: config, configMap: {name: scheduler}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controllers, namespace: volcano-system}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: volcano-controllers}}
  template:
    metadata: {labels: {app: volcano-controllers}}
    spec:
      serviceAccountName: volcano
      priorityClassName: system-cluster-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: controllers
          image: docker.io/volcanosh/vc-controller-manager:v1.14.4
          args: ["--controllers=+job-controller,+pg-controller,+queue-controller,+gc-controller", --leader-elect=false]
          env: [{name: GOMAXPROCS, value: "1"}]
