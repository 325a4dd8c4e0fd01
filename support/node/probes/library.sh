# Helpers that are prepended to the probes. Probes run in a privileged pod in the node's PID namespace,
# with the node's root as their working folder, and print "path<TAB>line" for each line of a file.
# Read with as few awk processes as you can: on a slow node each one takes noticeable time.

library='
function dump(path, only,    line, file) {
    file = (path ~ /^\/proc\//) ? path : "/proc/1/root" path
    while ((getline line < file) > 0) if (only == "" || line ~ only) print path "\t" line
    close(file)
}
function dump_upwards(mount, cgroup, names,    n, i, name) {
    n = split(names, name, " ")
    for (; cgroup != "" && !((mount cgroup) in seen); sub(/\/[^\/]*$/, "", cgroup)) {
        seen[mount cgroup]
        for (i = 1; i <= n; i++) dump(mount cgroup "/" name[i])
    }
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
