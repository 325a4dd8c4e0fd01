# The counters of time: of each CPU, interrupt, cgroup and thread. Each cgroup's come with the time of their reading.
# Threads are read before their cgroup, since that makes the kernel bring a running one's time up to date.
awk "$library"'
function now() { split(whole("/proc/uptime"), UPTIME, " "); return UPTIME[1] }
function counts(file, label,    line, n, m, i, cpu, field, found) {
    getline line < file; n = split(line, cpu, " ")
    while ((getline line < file) > 0) {
        sub(/:/, ": ", line)  # Arm leaves no space before a count of ten digits.
        if ((m = split(line, field, " ")) <= n) continue
        found = ""
        for (i = 1; i <= n; i++) if (field[i + 1] != "0") found = found " " substr(cpu[i], 4) "=" field[i + 1]
        if (found != "") print label "\t" substr(field[1], 1, length(field[1]) - 1) found
    }
    close(file)
}
function counters(folder, name, only,    file, line, n, word, found) {
    file = folder "/" name
    while ((getline line < file) > 0) if (line ~ only) {
        n = split(line, word, /[ =]/); found = found " " name (n > 1 ? ":" word[1] : "") "=" word[n]
    }
    close(file)
    return found
}
function threads(file, of_pod,    tid, task, spent, lines) {
    while ((getline tid < file) > 0) if (tid && read_stat(task = "/proc/" tid "/task/" tid)) {
        if (split(whole(task "/schedstat"), spent, " ") < 2) spent[1] = spent[2] = 0
        lines = lines "\ntally\tT " tid " " STAT[20] " " spent[1] " " spent[2] " " STAT[37] " " STAT[1] " " STAT[8] " " \
            STAT[13] " " STAT[7] " " STAT[39] " " NAME
        if (of_pod && STAT[36] != -1 && read_stat("/proc/" tid))
            lines = lines "\ntally\tP " tid " " STAT[2] " " STAT[4] " " sprintf("%.0f", STAT[12] + STAT[13] + STAT[14] + STAT[15])
    }
    close(file)
    return lines
}
BEGIN {
    find_cgroups(found, "cpuacct")
    legacy = "sys/fs/cgroup/cpuacct" in found
    dump("/proc/uptime"); dump("/proc/stat", "^cpu[0-9]"); counts("/proc/interrupts", "fired"); counts("/proc/softirqs", "softirq")
    for (folder in found) {
        path = substr(folder, legacy ? 22 : 14); of_pod = path ~ /kubepods/
        lines = threads(folder (legacy ? "/tasks" : "/cgroup.threads"), of_pod)
        spent = counters(folder, "cpu.stat", "^(usage_usec|system_usec|nr_throttled|throttled_)")
        if (legacy) spent = spent counters(folder, "cpuacct.usage", "")
        if (spent == "" && path != "") continue
        at = now()
        if (of_pod && !legacy)
            spent = spent counters(folder, "memory.events.local", "^(high|max) ") \
                counters(folder, "memory.stat", "^(pgscan_direct|workingset_refault[a-z_]*) ") \
                counters(folder, "memory.pressure", "^some") counters(folder, "io.pressure", "^some")
        cpus = whole(legacy ? "sys/fs/cgroup/cpuset" path "/cpuset.effective_cpus" : folder "/cpuset.cpus.effective")
        sub(/\n/, "", cpus)
        print "tally\tC " at "\t" cpus "\t" spent "\t" (path == "" ? "/" : path) lines
    }
}' /proc/[0-9]*
print_channels fired
