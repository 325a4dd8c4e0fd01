# The checkpoints of the CPU manager and the memory manager. $1: the kubelet's root folder.
print_files "${1#/}/cpu_manager_state" "${1#/}/memory_manager_state"
