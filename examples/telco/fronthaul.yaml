apiVersion: v1
kind: Pod
metadata:
  name: fronthaul
spec:
  containers:
    - name: fronthaul
      image: docker.io/library/busybox:1.37.0
      command: [sh, -c, "trap exit TERM; sleep 86400 & wait"]
      resources:
        limits:
          cpu: 2
          memory: 100Mi
          nodespec.test/nic: 1  # The lab's cards. Put in the resource of your SR-IOV device plugin.
