# How the node is tuned. $1 matches the paths that must not be read, and $2 is the most files to list.
# Each further argument is a query: a glob, which is expanded and never evaluated, or the name of a record below.
closed=$1 most=$2 IFS= LC_ALL=C
shift 2
asked=$(printf ' %s ' "$@")
export closed asked LC_ALL

listed=$(for query; do
    case $query in /*) for file in ${query#/}; do [ ! -f "$file" ] || printf '%s\n' "$file"; done ;; esac
done | head -n "$most")

# A file that only root may read is left alone, unless it is a sysctl that was asked for by its name.
# head reads the others, since some awks end at a read error.
if [ -n "$listed" ]; then
    printf '%s\n' "$listed" | awk '{ print "listed\t/" $0 }'
    printf '%s\n' "$listed" | awk '!seen[$0]++ && ("/" $0) !~ ENVIRON["closed"]' | tr '\n' '\0' |
        xargs -0 stat -L -c '%a %n' 2> /dev/null |
        awk '$1 ~ /[4-7]$/ || $2 ~ /^proc\/sys\// && index(ENVIRON["asked"], " /" $2 " ") { sub(/^[0-7]+ /, ""); print }' |
        tr '\n' '\0' | xargs -0 sh -c 'head -c 1048576 /dev/null "$@" /dev/null' sh 2> /dev/null | tr '\0\t' '? ' | awk '
        /^==> .* <==$/ {
            if (n && line[n] == "") n--
            if (path != "/dev/null" && size < 1048576 && (total += size) < 33554432)
                for (i = 1; i <= n; i++) print "/" path "\t" line[i]
            path = substr($0, 5, length($0) - 8); n = size = 0; next
        }
        { size += length($0) + 1; gsub(/[^ -~]/, "?"); line[++n] = $0 }'
fi

# Prints 32 bits of a device's configuration, as a decimal number. Only that register is read.
register() { dd if="$1/config" bs=4 skip=$(($2 / 4)) count=1 2> /dev/null | od -An -tu1 | awk 'NF == 4 { printf "%.0f", $1 + 256 * ($2 + 256 * ($3 + 256 * $4)) }'; }

for query; do
    case $query in
    links)
        ls -ld sys/bus/pci/devices/* sys/bus/pci/devices/*/driver sys/bus/pci/devices/*/physfn sys/class/net/* \
            sys/class/net/*/device sys/class/net/*/device/driver sys/class/net/*/device/physfn 2> /dev/null |
            awk '$(NF - 1) == "->" { print "links\t/" $(NF - 2), $NF }' ;;
    queues)
        for queue in sys/class/net/*/queues/[rt]x-*; do [ ! -d "$queue" ] || printf 'queues\t/%s\n' "$queue"; done ;;
    firmware)
        for device in sys/class/net/[!-]*/device; do
            name=${device%/device} name=${name##*/}
            [ ! -e "$device" ] || [ -e "$device/physfn" ] || chroot . ethtool -i "$name" 2> /dev/null |
                name=$name awk 'sub(/^firmware-version: */, "") { print "firmware\t" ENVIRON["name"], $0 }'
        done ;;
    acs)
        for device in sys/bus/pci/devices/*; do
            { read -r class < "$device/class"; } 2> /dev/null && [ "${class#0x0604}" != "$class" ] || continue
            [ -n "$(register "$device" 64)" ] || continue  # Without privileges, the rest seems not to exist.
            at=256 hops=0 control=none
            while [ "$at" -ge 256 ] && [ $((hops += 1)) -le 64 ] && header=$(register "$device" "$at") && [ -n "$header" ]; do
                [ $((header & 65535)) != 13 ] || { control=$(($(register "$device" $((at + 4))) >> 16)); break; }
                [ $((header & 65535)) != 65535 ] || break
                at=$((header >> 20 & 4092))
            done
            printf 'acs\t%s %s\n' "${device##*/}" "$control"
        done ;;
    processes)
        for process in proc/[0-9]*; do echo "$process"; done | awk "$library"' read_stat($0) {
            file = $0 "/cgroup"; cgroup = "/"
            while ((getline line < file) > 0) if (sub(/^[0-9]+:(name=systemd)?:/, "", line) && length(line) > length(cgroup)) cgroup = line
            close(file); gsub(/[^!-~]/, "?", cgroup)
            print "processes\t" STAT[39], STAT[38], cgroup, NAME
        }' ;;
    irqbalance)  # What it was started with, which its file may no longer say.
        for process in proc/[0-9]*; do
            { read -r name < "$process/comm"; } 2> /dev/null && [ "$name" = irqbalance ] || continue
            tr '\0' '\n' < "$process/environ" | awk '/^IRQBALANCE_BANNED_CPU(S|LIST)=/ { found = found " " $0 } END { if (NR) print "irqbalance\t" found }'
        done 2> /dev/null ;;
    partitions)
        find sys/fs/cgroup/ -name cpuset.cpus.partition -exec grep -sxE 'root|isolated' /dev/null {} + 2> /dev/null |
            while read -r found; do
                read -r cpus < "${found%.partition:*}.effective" && printf 'partitions\t%s %s\n' "${found##*:}" "$cpus"
            done ;;
    microcode)
        awk '/^microcode/ && !seen[$NF]++ { print "microcode\t" $NF }' proc/cpuinfo ;;
    latency)  # To open it asks for no limit.
        [ ! -c dev/cpu_dma_latency ] || od -An -td4 -N4 dev/cpu_dma_latency 2> /dev/null | awk 'NF { print "latency\t" $1 }' ;;
    tuned)
        follow /etc/tuned/active_profile
        [ ! -f ".$real" ] || awk 'NR == 1 { print "tuned\t" substr($0, 1, 500) }' ".$real" ;;
    esac
    printf 'asked\t%s\n' "$query"
done
