apiVersion: batch/v1
kind: Job
metadata:
  name: trainer
  namespace: ml
spec:
  template:
    spec:
      restartPolicy: Never
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: trainer
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, "trap exit TERM; sleep 86400 & wait"]
          resources:
            limits: {cpu: 2, memory: 300Mi, nodespec.test/nic: 1}  # On your pool: nvidia.com/gpu
        - name: loader
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, "trap exit TERM; sleep 86400 & wait"]
          resources:
            limits: {cpu: 2, memory: 200Mi}
