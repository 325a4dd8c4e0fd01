topologyManagerPolicy: single-numa-node
memoryManagerPolicy: Static
reservedMemory:
  - {numaNode: 0, limits: {memory: 100Mi}}
