# The cgroups and affinity of each pod's processes, and the CPU manager's checkpoint. $1: the kubelet's root folder.
STATE="$1/cpu_manager_state" awk "$library"'
BEGIN {
    dump_even_empty(ENVIRON["STATE"])
    for (i = 1; i < ARGC; i++) {
        file = ARGV[i] "/cgroup"; inside = 0
        while ((getline line < file) > 0) {
            if (line !~ /pod/) continue
            inside = 1; print file "\t" line
            cgroup = line; sub(/^[^:]*:[^:]*:/, "", cgroup)
            if (line ~ /^0::.*\/crio-[0-9a-f]+(\.scope)?(\/container)?$/)
                dump_upwards("/sys/fs/cgroup", cgroup "/cgroup-child", "cpu.max cpu.stat cpuset.cpus.effective cpuset.mems.effective memory.max")
            if (line ~ /^0::/)
                dump_upwards("/sys/fs/cgroup", cgroup, "cpu.max cpu.stat cpuset.cpus.effective cpuset.mems.effective memory.max")
            if (line ~ /^[0-9]+:([^:]*,)?cpu[,:]/)
                dump_upwards("/sys/fs/cgroup/cpu", cgroup, "cpu.cfs_quota_us cpu.cfs_period_us cpu.stat cpuacct.usage")
            if (line ~ /^[0-9]+:memory:/) dump_upwards("/sys/fs/cgroup/memory", cgroup, "memory.limit_in_bytes")
            if (line ~ /^[0-9]+:([^:]*,)?cpuset[,:]/)
                dump_upwards("/sys/fs/cgroup/cpuset", cgroup, "cpuset.effective_cpus cpuset.effective_mems")
        }
        close(file)
        if (inside) dump(ARGV[i] "/status", "^Cpus_allowed_list")
    }
}' /proc/[0-9]*
