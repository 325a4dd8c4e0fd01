"""Users' own criteria for a pool of nodes: their workloads, their running pods and their nodes' configuration."""
