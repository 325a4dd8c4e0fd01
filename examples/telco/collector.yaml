apiVersion: apps/v1
kind: Deployment
metadata:
  name: collector
  namespace: ran
spec:
  selector:
    matchLabels: {app: collector}
  template:
    metadata:
      labels: {app: collector}
    spec:
      containers:
        - name: collector
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, "trap exit TERM; sleep 86400 & wait"]
          resources:
            requests: {cpu: 100m, memory: 50Mi}
            limits: {cpu: 200m, memory: 100Mi}
