# Every thread's affinity and CPU time, every process's cgroup, and where guaranteed pods have their pages.
# Cgroups are read last: a runtime widens a new container's affinity only after it has left the runtime's cgroup.
for task in /proc/[0-9]*/task/[0-9]*; do echo "$task"; done | awk "$library"'
function whole(file,    part, text) {
    while ((getline part < file) > 0) text = text part
    close(file)
    return text
}
function thread(task,    stat, status, at, name, id, field, spent) {
    stat = whole(task "/stat"); status = whole(task "/status")
    at = index(status, "\nCpus_allowed_list:")
    if (!at || !match(stat, /\) [^)]*$/)) return
    name = substr(stat, 1, RSTART - 1); name = substr(name, index(name, "(") + 1)
    split(substr(stat, RSTART + 2), field, " ")
    if (field[1] == "Z" || field[1] == "X") return
    gsub(/[^ -~]/, "?", name)
    status = substr(status, at + 20); status = substr(status, 1, index(status, "\n") - 1)
    if (split(whole(task "/schedstat"), spent, " ") < 2) spent[1] = spent[2] = "-"
    split(task, id, "/"); process[id[3]]
    print "thread\t" id[3], id[5], status, field[7], field[20], field[37], field[39], spent[1], spent[2], name
}
function pages(mount, cgroup, names, only,    n, i, name) {
    n = split(names, name, " ")
    for (; cgroup ~ /pod[0-9a-f]/ && !((mount cgroup names) in seen); sub(/\/[^\/]*$/, "", cgroup)) {
        seen[mount cgroup names]
        for (i = 1; i <= n; i++) dump(mount cgroup "/" name[i] ".numa_stat", only)
    }
}
{ tasks[NR] = $0 }
END {
    dump("/proc/uptime"); dump("/proc/stat", "^(cpu[0-9]|btime)")
    RS = "\001"
    for (i = 1; i <= NR; i++) if (i in tasks) thread(tasks[i])
    RS = "\n"
    huge = "hugetlb.64KB hugetlb.2MB hugetlb.32MB hugetlb.512MB hugetlb.1GB hugetlb.16GB"
    for (pid in process) {
        file = "/proc/" pid "/cgroup"; longest = ""
        while ((getline line < file) > 0) {
            cgroup = line; sub(/^[^:]*:[^:]*:/, "", cgroup)
            if (length(cgroup) > length(longest)) longest = cgroup
            if (cgroup ~ /burstable|besteffort/) continue
            if (line ~ /^0::/) pages("/sys/fs/cgroup", cgroup, "memory " huge, "^(anon |shmem |total=)")
            if (line ~ /:memory:/) pages("/sys/fs/cgroup/memory", cgroup, "memory", "^hierarchical_anon=")
            if (line ~ /:hugetlb:/) pages("/sys/fs/cgroup/hugetlb", cgroup, huge, "^hierarchical_total=")
        }
        close(file)
        if (longest != "") print "process\t" pid, longest
    }
    while ((getline line < "/proc/self/smaps") > 0) if (line ~ /^KernelPageSize/) { print "page\t" line; break }
}'
