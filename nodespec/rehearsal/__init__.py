"""`forecast --rehearse`: a node and its pods are cloned on the lab, and its kubelet is restarted there."""
