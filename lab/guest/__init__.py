"""A node's virtual machine: its QEMU, images and settings."""
