apiVersion: v1
kind: Namespace
metadata:
  name: ran
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: du
  namespace: ran
data:
  CELLS: "3"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: du
  namespace: ran
spec:
  replicas: 2
  selector:
    matchLabels: {app: du}
  template:
    metadata:
      labels: {app: du}
    spec:
      containers:
        - name: phy
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, "trap exit TERM; sleep 86400 & wait"]
          envFrom:
            - configMapRef: {name: du}
          resources:
            limits: {cpu: 2, memory: 200Mi, hugepages-2Mi: 16Mi}
          volumeMounts:
            - {name: pages, mountPath: /dev/hugepages}
        - name: oam
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, "trap exit TERM; sleep 86400 & wait"]
          resources:
            limits: {cpu: 200m, memory: 100Mi}
      volumes:
        - name: pages
          emptyDir: {medium: HugePages}
