# Traces who runs on some CPUs, in an instance of tracefs that is the run's own. The mount is the inspector's alone.
# $1: start, read or stop. $2: the instance's name. $3: for start a filter of CPUs, and for read what start has printed.
mkdir -p /dev/tracing
if [ ! -d /dev/tracing/instances ] && ! mount -t tracefs tracefs /dev/tracing; then
    [ "$1" = stop ] && exit
    echo "the kernel has no tracefs, or is locked down"
    exit 1
fi
set -e
cd /dev/tracing/instances
case $1 in
start)
    mkdir -p "$2"
    cd "$2"
    echo 0 > tracing_on
    echo 1024 > buffer_size_kb
    echo boot > trace_clock
    echo "$3" > events/sched/sched_switch/filter
    printf '%s\n' sched:sched_switch sched:sched_process_fork cgroup:cgroup_attach_task > set_event
    echo 1 > tracing_on
    cut -d' ' -f1 /proc/uptime ;;
read)
    cd "$2"
    echo 0 > tracing_on
    awk -v began="$3" -v ended="$(cut -d' ' -f1 /proc/uptime)" '
    function number(name) { match($0, " " name "=[0-9]+"); return substr($0, RSTART + length(name) + 2, RLENGTH - length(name) - 2) }
    function text(name, next_name,    from) {
        from = index($0, " " name "=") + length(name) + 2
        return substr($0, from, index($0, " " next_name "=") - from)
    }
    function is_full(cpu,    file, line, full) {
        file = "per_cpu/cpu" cpu "/stats"
        while ((getline line < file) > 0) if (line ~ /^overrun: [1-9]/) full = 1
        close(file)
        return full
    }
    / sched_switch: / && match($0, /\[[0-9]+\] [^ ]* +[0-9.]+: sched_switch: /) {
        split(substr($0, RSTART + 1, RLENGTH), head, /[]: ]+/); cpu = head[1] + 0; at = head[3] + 0
        if (!(cpu in first)) first[cpu] = since[cpu] = is_full(cpu) ? at : began
        tid = number("prev_pid"); names[tid] = text("prev_comm", "prev_pid"); ran[cpu " " tid] += at - since[cpu]
        since[cpu] = at; current[cpu] = tid = number("next_pid"); names[tid] = text("next_comm", "next_pid")
    }
    / sched_process_fork: / { print "forked\t" number("child_pid"), number("pid") }
    / cgroup_attach_task: / { print "moved\t" number("pid"), text("dst_path", "pid") }
    END {
        for (cpu in first) ran[cpu " " current[cpu]] += ended - since[cpu]
        for (key in ran) if (split(key, id, " ") && ended > first[id[1]]) {
            gsub(/[^ -~]/, "?", names[id[2]])
            print "ran\t" key, ran[key] / (ended - first[id[1]]), names[id[2]]
        }
    }' trace ;;
stop)
    [ ! -d "$2" ] || rmdir "$2" ;;
esac
