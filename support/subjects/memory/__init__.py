"""Memory and huge pages: their limits, and on which NUMA node they are."""
