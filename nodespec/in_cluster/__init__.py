"""Runs in the cluster: a Job whose pods each run a shard of the nodes, and leave their reports in ConfigMaps."""
