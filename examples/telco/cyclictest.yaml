apiVersion: batch/v1
kind: Job
metadata:
  name: cyclictest
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: cyclictest
          image: localhost/nodespec/rt-tests:1  # The lab's. Put in any image with a shell and rt-tests.
          command:
            - sh
            - -c
            - |
              sleep 15  # Until the kubelet has moved the other containers off these CPUs.
              cpus=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
              exec cyclictest --duration=5m --affinity="$cpus" --threads --priority=95 --mlockall --histogram=100 --quiet
          resources:
            limits: {cpu: 2, memory: 200Mi}
          securityContext:
            capabilities: {add: [SYS_NICE, IPC_LOCK]}
