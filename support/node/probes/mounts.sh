# The processes of each mount namespace into which the kubelet has mounted a container's termination log.
stat -L -c '%n %i' /proc/[0-9]*/ns/mnt 2> /dev/null | awk '
{ split($1, part, "/"); pids[$2] = pids[$2] " " part[3]; if (part[3] == 1) host = $2 }
END {
    for (namespace in pids) if (namespace != host) {
        split(pids[namespace], pid, " "); file = "/proc/" pid[1] "/mountinfo"
        while ((getline < file) > 0) if (match($4, /[-0-9a-f]+\/containers\/[^\/]+\/[0-9a-f]+(\/\/deleted)?$/)) {
            split(substr($4, RSTART), part, "/")
            if (length(part[1]) >= 32 && length(part[1]) <= 36) { print "container-of\t" part[1], part[3] pids[namespace]; break }
        }
        close(file)
    }
}'
