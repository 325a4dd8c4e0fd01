# The CPUs, cores, L3 caches and NUMA nodes.
print_files sys/devices/system/cpu/online sys/devices/system/cpu/present \
    sys/devices/system/cpu/cpu[0-9]*/topology/thread_siblings_list \
    sys/devices/system/cpu/cpu[0-9]*/topology/physical_package_id \
    sys/devices/system/cpu/cpu[0-9]*/cache/index3/shared_cpu_list sys/devices/system/node/node[0-9]*/distance \
    sys/devices/system/node/node[0-9]*/cpulist sys/devices/system/node/has_memory
