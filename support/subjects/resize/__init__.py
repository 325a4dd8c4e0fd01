"""Resizing a running container."""
