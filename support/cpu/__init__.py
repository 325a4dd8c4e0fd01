"""CPU sets, topologies and allocations: plain values with no I/O."""
