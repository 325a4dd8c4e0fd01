# What can be set in each cgroup that has a process or is above one, and what it uses. $1: the kubelet's root folder.
(
    folders=$(awk "$library"' BEGIN {
        find_cgroups(found, "cpu cpuset memory pids hugetlb freezer")
        for (folder in found) {
            print folder
            if (folder ~ /\/crio-[0-9a-f]+(\.scope)?(\/container)?$/ && !((folder "/cgroup-child") in found)) print folder "/cgroup-child"
        }
    }' /proc/[0-9]*)
    set -f
    IFS='
'
    find $folders -maxdepth 1 -type f \( -perm -600 -o -name '*.current' -o -name '*.usage_in_bytes' \
        -o -name cgroup.controllers \) 2> /dev/null
) | awk "$library"'
!/\/(cgroup\.(procs|threads)|tasks|[^\/]*\.(pressure|peak))$/ { files[NR] = $0 }
END {
    for (i = 1; i <= NR; i++) if (i in files) {
        match(files[i], /\/[^\/]*$/); folder = substr(files[i], 1, RSTART - 1); name = substr(files[i], RSTART + 1)
        value = ""
        while ((status = (getline line < files[i])) > 0) value = value (value == "" ? "" : ";") line
        close(files[i])
        if (!status) values[folder] = values[folder] "\t" name "=" value
    }
    for (folder in values) print "cgroup\t/" folder values[folder]
    dump("/proc/meminfo", "^MemAvailable"); dump("/proc/sys/kernel/pid_max"); dump("/proc/sys/kernel/threads-max")
}'
print_files sys/kernel/mm/hugepages/*/resv_hugepages
stat -c 'checkpoint-time	%Y' ".$1/cpu_manager_state" 2> /dev/null
true
