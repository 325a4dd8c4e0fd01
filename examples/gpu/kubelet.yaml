# For the lab: the kubelet of a node that fits.
topologyManagerPolicy: restricted
topologyManagerScope: pod
memoryManagerPolicy: Static
reservedMemory:
  - {numaNode: 0, limits: {memory: 100Mi}}
