# For the lab: the kubelet of a node that fits.
reservedSystemCPUs: "0-1"
cpuManagerPolicyOptions: {full-pcpus-only: "true"}
topologyManagerPolicy: single-numa-node
memoryManagerPolicy: Static
reservedMemory:
  - {numaNode: 0, limits: {memory: 100Mi}}
