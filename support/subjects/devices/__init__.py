"""Devices from a plugin or a DRA driver, and the pod-resources API."""
