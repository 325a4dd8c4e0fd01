"""What a kubelet does with its settings, as plain values with no I/O."""
