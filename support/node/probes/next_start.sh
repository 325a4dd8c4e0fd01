# What a kubelet checks of its host when it starts, and which program will start.
# $1: its root folder, $2: its --config, $3: its --config-dir, $4: its unit.

awk 'BEGIN {
    for (i = 1; i < ARGC; i++) if ((getline value < ("/proc/sys/" ARGV[i])) > 0) print "start-sysctl\t" ARGV[i] " " value
    while ((getline line < "/proc/swaps") > 0) if (swaps++) { split(line, word, " "); print "start-swap\t" word[1] }
}' vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes
if [ -e sys/fs/cgroup/cgroup.controllers ]; then echo "start-cgroups	2"; else echo "start-cgroups	1"; fi

# These may hold the specs of pods. So only their punctuation and numbers leave the node, and each other byte is a `?`.
for state in allocated_pods_state actuated_pods_state pod_status_manager_state dra_manager_state; do
    [ ! -f ".$1/$state" ] || tr -c ' -~\t\r\n' '?' < ".$1/$state" | awk -v name="$state" '
        { text = text " " $0 }
        END {
            gsub(/\\./, "", text); gsub(/"[^"]*"/, "\001", text); sub(/".*/, "?", text)
            gsub(/true|false|null|-?[0-9]+(\.[0-9]+)?/, "0", text)
            gsub(/[^][{}:, \t\r0\001]/, "?", text); gsub(/[\t\r]/, " ", text); gsub(/\001/, "\"\"", text)
            print "start-state\t" name text
        }'
done

# Prints whether the node has the path $1, under the name $2 if there is one, and leaves it in $real.
exists() {
    follow "$1"
    if [ -e ".$real" ]; then echo "start-present	${2:-$1}"; else echo "start-absent	${2:-$1}"; false; fi
}
# Prints the absolute paths that the keys $1 have in these files.
paths_of() {
    keys=$1; shift
    awk -v keys="$keys" '!/^[ \t]*#/ {
        while (match($0, "(" keys ")[\"\047]?[ \t]*:[ \t]*[\"\047]?/[^\"\047,} \t\r]*")) {
            path = substr($0, RSTART, RLENGTH); $0 = substr($0, RSTART + RLENGTH); print substr(path, index(path, "/"))
        }
    }' "$@" /dev/null 2> /dev/null
}

# The paths of a kubelet that is no service of the host may be those of a container.
[ -z "$4" ] || {
    process=$(awk -v unit="/$4" 'BEGIN {
        for (i = 1; i < ARGC; i++) {
            file = ARGV[i] "/comm"; is_kubelet = (getline name < file) > 0 && name == "kubelet"; close(file)
            while (is_kubelet && (getline line < (ARGV[i] "/cgroup")) > 0)
                if (line !~ /kubepods/ && substr(line, length(line) - length(unit) + 1) == unit) { print ARGV[i]; exit }
        }
    }' /proc/[0-9]*)
    [ -z "$process" ] || tr '\0' '\n' < "$process/cmdline" | awk '
        NR == 1 { print "program " $0; next }
        /^--/ { flag = value = $0; sub(/=.*/, "", flag); gsub(/_/, "-", flag); if (!sub(/^[^=]*=/, "", value)) next }
        !/^--/ { value = $0 }
        flag ~ /(kubeconfig|-(ca|cert|key)-file|-provider-(config|bin-dir))$/ && value ~ /^\// { print flag " " value }
        { flag = "" }' | while read -r flag path; do
        if [ "$flag" = program ]; then
            [ "${path#/}" != "$path" ] || { path=$(readlink "$process/exe"); path=${path% (deleted)}; }
            echo "start-program	$path"
            exists "$path" || continue
            [ -x ".$real" ] || echo "start-unusable	$path"
            [ ".$real" -ef "$process/exe" ] && continue
            # No program of the host is run. The linker leaves the version as a string of its own, past the code.
            echo "start-replaced	$(dd if=".$real" bs=1048576 skip=$(($(stat -c %s ".$real") / 1048576 * 2 / 5)) 2> /dev/null |
                tr '\0' '\n' | grep -m 1 -E '^v1\.[0-9]+\.[0-9]+([-+][-+.A-Za-z0-9]*)?$')"
        elif [ "${flag#*-key-}" != "$flag" ] || [ "${flag#*-credential-}" != "$flag" ]; then
            exists "$path" "$flag"  # By its name, its value counts as a secret.
        elif exists "$path" && [ "$flag" = --kubeconfig ]; then
            paths_of 'client-certificate|client-key|certificate-authority' ".$real" | while read -r named; do
                echo "start-login	$named"
                exists "$named"
            done
        fi
    done
    follow "/etc/systemd/system/$4"
    [ "$real" != /dev/null ] || echo "start-unusable	$4"
    awk "$library"' BEGIN {
        for (i = 1; i < ARGC; i++) if (whole(ARGV[i]) ~ /\n *Exec(StartPre|Stop)[^\n]*rm [^\n]*_state/) print "start-clearing\t/" ARGV[i]
    }' etc/systemd/system/"$4" etc/systemd/system/"$4".d/*.conf usr/lib/systemd/system/"$4" usr/lib/systemd/system/"$4".d/*.conf

    {
        [ -z "$2" ] || { follow "$2"; paths_of 'tlsCertFile|tlsPrivateKeyFile|clientCAFile' ".$real"; }
        [ -z "$3" ] || { follow "$3"; paths_of 'tlsCertFile|tlsPrivateKeyFile|clientCAFile' ".$real"/*.conf; }
    } | while read -r path; do exists "$path"; done
    [ -z "$3" ] || exists "$3"

    # A file that is removed, or moved into place, leaves no newer time of modification of its own.
    for path in "$2" "$3" "/etc/systemd/system/$4.d" "/run/systemd/system/$4.d" "/usr/lib/systemd/system/$4.d"; do
        follow "$path"
        [ -z "$path" ] || [ ! -e ".$real" ] || echo "start-changed	$(stat -c '%Y %Z' ".$real") $path"
    done
}
true
