"""What Kubernetes works out from an object, as pure functions."""
