"""A model of the kubelet's admission: what it would decide about a new pod, and which CPUs and memory it would give."""
