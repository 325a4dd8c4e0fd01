# The CPUs, cores, L3 caches and NUMA nodes.
print_files sys/devices/system/cpu/online sys/devices/system/cpu/present \
    sys/devices/system/cpu/cpu[0-9]*/topology/thread_siblings_list \
    sys/devices/system/cpu/cpu[0-9]*/topology/physical_package_id \
    sys/devices/system/cpu/cpu[0-9]*/cache/index3/shared_cpu_list sys/devices/system/node/node[0-9]*/distance \
    sys/devices/system/node/node[0-9]*/cpulist sys/devices/system/node/has_memory

# The other forms are printed only where a usual one is missing, or the firmware numbers no socket.
usual=yes
[ -e sys/devices/system/cpu/online ] || usual=
for folder in sys/devices/system/node/node[0-9]*; do [ -e "$folder/cpulist" ] || usual=; done
for folder in sys/devices/system/cpu/cpu[0-9]*/topology; do
    [ -e "$folder/thread_siblings_list" ] && read -r socket < "$folder/physical_package_id" && [ "$socket" != -1 ] || usual=
    break
done 2> /dev/null
[ -n "$usual" ] || print_files sys/devices/system/cpu/cpu[0-9]*/online sys/devices/system/node/node[0-9]*/cpumap \
    sys/devices/system/cpu/cpu[0-9]*/topology/thread_siblings sys/devices/system/cpu/cpu[0-9]*/topology/core_cpus* \
    sys/devices/system/cpu/cpu[0-9]*/topology/core_siblings sys/devices/system/cpu/cpu[0-9]*/cache/index3/shared_cpu_map

# The L3 cache is index3 nearly everywhere. On s390 that is an L2, and there the levels and the other caches are printed.
level=
for file in sys/devices/system/cpu/cpu[0-9]*/cache/index3/level; do read -r level < "$file"; break; done 2> /dev/null
[ "$level" = 3 ] || print_files sys/devices/system/cpu/cpu[0-9]*/cache/index[2-9]/level \
    sys/devices/system/cpu/cpu[0-9]*/cache/index[24-9]/shared_cpu_list

# A CPU's link is all that shows a NUMA node which is offline.
for link in sys/devices/system/cpu/cpu[0-9]*/node[0-9]*; do
    [ -e "$link" ] || [ ! -L "$link" ] || printf 'numa-link\t%s\n' "$link"
done
