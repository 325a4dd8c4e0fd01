apiVersion: batch/v1
kind: Job
metadata:
  name: oslat
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: oslat
          image: localhost/nodespec/rt-tests:1  # The lab's. Put in any image with a shell and rt-tests.
          command:
            - sh
            - -c
            - |
              sleep 15  # Until the kubelet has moved the other containers off these CPUs.
              cpus=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
              exec oslat --duration=5m --cpu-list="${cpus##*[-,]}" --cpu-main-thread="${cpus%%[-,]*}" --rtprio=1
          resources:
            limits: {cpu: 2, memory: 200Mi}
          securityContext:
            capabilities: {add: [SYS_NICE, IPC_LOCK]}
