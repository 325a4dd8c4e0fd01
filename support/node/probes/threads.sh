# Every thread's affinity, every process's cgroup, and where guaranteed pods have their pages.
# Cgroups are read last: a runtime widens a new container's affinity only after it has left the runtime's cgroup.
for task in /proc/[0-9]*/task/[0-9]*; do echo "$task"; done | awk "$library"'
function thread(task,    status, at, id, affinity) {
    if (!read_stat(task)) return
    status = whole(task "/status")
    if (!(at = index(status, "\nCpus_allowed_list:"))) return
    affinity = substr(status, at + 20); affinity = substr(affinity, 1, index(affinity, "\n") - 1)
    split(task, id, "/")
    if (!(id[3] in process) && match(status, /\nHugetlbPages:[ \t]*[1-9][0-9]*/))
        print "huge-pages\t" id[3], substr(status, RSTART + 14, RLENGTH - 14)
    process[id[3]]
    print "thread\t" id[3], id[5], affinity, STAT[7], STAT[20], STAT[37], STAT[39], NAME
}
{ tasks[NR] = $0 }
END {
    dump("/proc/uptime"); dump("/proc/stat", "^btime")
    for (i = 1; i <= NR; i++) if (i in tasks) thread(tasks[i])
    for (pid in process) {
        file = "/proc/" pid "/cgroup"; longest = ""
        while ((getline line < file) > 0) {
            cgroup = line; sub(/^[^:]*:[^:]*:/, "", cgroup)
            if (length(cgroup) > length(longest)) longest = cgroup
            dump_pages(line)
        }
        close(file)
        if (longest != "") print "process\t" pid, longest
    }
    dump_page_size()
}'
