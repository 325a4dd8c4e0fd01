"""Reading a node's kernel and changing its kubelet."""
