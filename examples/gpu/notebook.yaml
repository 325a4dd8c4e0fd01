apiVersion: v1
kind: Pod
metadata: {name: notebook, namespace: ml}
spec:
  containers:
    - name: notebook
      image: docker.io/library/busybox:1.37.0
      command: [sh, -c, "trap exit TERM; sleep 86400 & wait"]
      resources:
        requests: {cpu: 250m, memory: 100Mi}
        limits: {cpu: 1, memory: 200Mi, nodespec.test/nic: 1}  # On your pool: nvidia.com/gpu
