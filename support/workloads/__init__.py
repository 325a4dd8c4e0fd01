"""Pods that ask the kubelet for CPUs."""
