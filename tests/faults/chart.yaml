---
# Source: cache/templates/access.yaml
apiVersion: v1
kind: ServiceAccount
metadata: {name: cache, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: cache, namespace: shop}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: cache, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cache}
subjects:
  - {kind: ServiceAccount, name: cache, namespace: shop}
---
# Source: cache/templates/disabled.yaml
---
apiVersion: v1
kind: Secret
metadata: {name: cache, namespace: shop}
stringData: {WORD: swordfish}
---
apiVersion: v1
kind: Service
metadata: {name: cache, namespace: shop}
spec:
  type: NodePort
  selector: {app: cache}
  ports:
    - {port: 80, targetPort: http, nodePort: 30080}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: cache, namespace: shop}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: cache}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache, namespace: shop}
spec:
  serviceName: cache
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      serviceAccountName: cache
      containers:
        - name: server
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, "trap exit TERM; test -n \"$WORD\" && touch /data/up && sleep 86400 & wait"]
          envFrom:
            - secretRef: {name: cache}
          resources:
            limits: {cpu: 2, memory: 64Mi}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Mi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop}
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      containers:
        - name: agent
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, "trap exit TERM; sleep 86400 & wait"]
          resources:
---
apiVersion: v1
kind: Pod
metadata:
  name: cache-test
  annotations: {helm.sh/hook: test}
spec:
  containers:
    - {name: probe, image: docker.io/library/busybox:1.37.0, command: ["false"]}
