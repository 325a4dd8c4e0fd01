"""A real Kubernetes cluster whose nodes are QEMU guests with SMT and NUMA."""
