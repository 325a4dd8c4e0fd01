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
{ tasks[NR] = $0 }
END {
    dump("/proc/uptime"); dump("/proc/stat", "^(cpu[0-9]|btime)")
    RS = "\001"
    for (i = 1; i <= NR; i++) if (i in tasks) thread(tasks[i])
    RS = "\n"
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
