# Moves processes of the inspector's pod. $1: a pattern for that pod's cgroup, $2: a CPU mask, and then their ids.
# An id may have gone to somebody else's process since the node was read, so each cgroup is checked again.
pod=$1 mask=$2
shift 2
for pid; do
    if grep -qs "$pod" "/proc/$pid/cgroup"; then taskset -p "$mask" "$pid"; fi
done > /dev/null 2>&1
true
