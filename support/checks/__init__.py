"""The audit's matchers. Each takes readings of nodes, and finds causes."""
