# The device manager's checkpoint, and the PCI address of each NVIDIA GPU.
print_devices
