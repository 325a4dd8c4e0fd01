# Helpers that are prepended to the probes. Probes run in a privileged pod in the node's PID namespace,
# with the node's root as their working folder, and print "path<TAB>line" for each line of a file.
# Read with as few awk processes as you can: on a slow node each one takes noticeable time.
# read_stat sets NAME, and STAT to the fields after it. find_cgroups adds the folder of each cgroup that has one of the
# processes in ARGV, or is above one. On cgroup v1 it looks in the hierarchies of the controllers that it is given.

library='
function dump(path, only,    line, file) {
    file = (path ~ /^\/proc\//) ? path : "/proc/1/root" path
    while ((getline line < file) > 0) if (only == "" || line ~ only) print path "\t" line
    close(file)
}
function dump_even_empty(path,    line, file) {
    file = "/proc/1/root" path
    if ((getline line < file) == 0) print path "\t"
    close(file); dump(path)
}
function dump_upwards(mount, cgroup, names,    n, i, name) {
    n = split(names, name, " ")
    for (; cgroup != "" && !((mount cgroup) in seen); sub(/\/[^\/]*$/, "", cgroup)) {
        seen[mount cgroup]
        for (i = 1; i <= n; i++) dump(mount cgroup "/" name[i])
    }
}
function dump_numa_stat(mount, cgroup, names, only,    n, i, name) {
    n = split(names, name, " ")
    for (; cgroup ~ /pod[0-9a-f]/ && !((mount cgroup names) in seen); sub(/\/[^\/]*$/, "", cgroup)) {
        seen[mount cgroup names]
        for (i = 1; i <= n; i++) dump(mount cgroup "/" name[i] ".numa_stat", only)
    }
}
function dump_pages(membership,    cgroup, huge) {
    cgroup = membership; sub(/^[^:]*:[^:]*:/, "", cgroup)
    if (cgroup ~ /burstable|besteffort/) return
    huge = "hugetlb.64KB hugetlb.2MB hugetlb.32MB hugetlb.512MB hugetlb.1GB hugetlb.16GB"
    if (membership ~ /^0::/) dump_numa_stat("/sys/fs/cgroup", cgroup, "memory " huge, "^(anon |shmem |total=)")
    if (membership ~ /:memory:/) dump_numa_stat("/sys/fs/cgroup/memory", cgroup, "memory", "^hierarchical_anon=")
    if (membership ~ /:hugetlb:/) dump_numa_stat("/sys/fs/cgroup/hugetlb", cgroup, huge, "^hierarchical_total=")
}
function whole(file,    part, text) {
    RS = "\001"
    while ((getline part < file) > 0) text = text part
    close(file); RS = "\n"
    return text
}
function read_stat(task,    stat, name) {
    stat = whole(task "/stat")
    if (!match(stat, /\) [^)]*$/)) return 0
    name = substr(stat, 1, RSTART - 1); split(substr(stat, RSTART + 2), STAT, " ")
    NAME = substr(name, index(name, "(") + 1); gsub(/[^ -~]/, "?", NAME)
    return STAT[1] != "Z" && STAT[1] != "X"
}
function add_upwards(found, mount, cgroup) {
    for (; cgroup != "" && cgroup != "/" && !((mount cgroup) in found); sub(/\/[^\/]*$/, "", cgroup)) found[mount cgroup]
    found[mount]
}
function find_cgroups(found, controllers,    i, j, n, name, file, line, path, unified, legacy) {
    n = split(controllers, name, " ")
    for (i = 1; i < ARGC; i++) {
        file = ARGV[i] "/cgroup"; unified = legacy = ""
        while ((getline line < file) > 0) {
            path = line; sub(/^[^:]*:[^:]*:/, "", path)
            if (line ~ /^0::/) unified = path
            else for (j = 1; j <= n; j++) if (line ~ "^[0-9]+:([^:]*,)?" name[j] "[,:]") {
                legacy = 1; add_upwards(found, "sys/fs/cgroup/" name[j], path)
            }
        }
        close(file)
        if (unified != "" && !legacy) add_upwards(found, "sys/fs/cgroup", unified)
    }
}
function dump_page_size(    line) {
    while ((getline line < "/proc/self/smaps") > 0) if (line ~ /^KernelPageSize/) { print "page\t" line; break }
}'
cd /proc/1/root || exit

# Prints whole files, given without their leading slash.
print_files() {
    awk "$library"' BEGIN { for (i = 1; i < ARGC; i++) dump("/" ARGV[i]) }' "$@"
}

# Sets $real to the path $1, with its symbolic links followed.
# The kernel would follow an absolute link from this pod's root, and a node need have no readlink.
follow() {
    rest=$1/ real= hops=0
    while [ -n "$rest" ]; do
        name=${rest%%/*} rest=${rest#*/}
        case $name in
        "" | .) ;;
        ..) real=${real%/*} ;;
        *)  if [ -L ".$real/$name" ] && [ $((hops += 1)) -le 40 ]; then
                target=$(readlink ".$real/$name")
                rest=$target/$rest
                [ "${target#/}" = "$target" ] || real=
            else
                real=$real/$name
            fi ;;
        esac
    done
}

# Prints each VMBus channel of a Hyper-V guest under the name $1, with its CPU and count. With $2, its folder and class too.
print_channels() {
    for channel in sys/bus/vmbus/devices/*/channels/*; do
        read -r cpu < "$channel/cpu" || continue
        read -r count < "$channel/interrupts" || count=0
        read -r class < "${channel%/channels/*}/class_id" || class=
        printf '%s\tvmbus-%s %s=%s%s\n' "$1" "${channel##*/}" "$cpu" "$count" "${2:+ /$channel $class}"
    done 2> /dev/null
}

print_devices() {
    follow /var/lib/kubelet/device-plugins/kubelet_internal_checkpoint
    # A plugin's answer may hold anything that it gives a container, and is left on the node.
    [ ! -f ".$real" ] || awk '{ gsub(/"AllocResp":"[^"]*"/, "\"AllocResp\":null"); print "devices\t" $0 }' ".$real"
    awk "$library"' BEGIN { for (i = 1; i < ARGC; i++) dump(ARGV[i], "^GPU UUID") }' /proc/driver/nvidia/gpus/*/information
}
