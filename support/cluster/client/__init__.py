"""Reaches the API server as kubectl would: kubeconfigs, logins, proxies and TLS."""
