reservedSystemCPUs: "0-1"
cpuManagerPolicyOptions: {full-pcpus-only: "true"}
cpuManagerReconcilePeriod: 10s
topologyManagerPolicy: single-numa-node
memoryManagerPolicy: Static
reservedMemory:
  - {numaNode: 0, limits: {memory: 100Mi}}
