# A load: cpu LOOPS, memory MIB, receive PORT, or send ADDRESS PORT MIB_A_SECOND. It needs only busybox.
# It prints "done UPTIME COUNT" with how much it has done so far: ticks of CPU time, or MiB.
set -e
trap exit TERM
tell() { read -r up _ < /proc/uptime; echo "done $up $1"; }
count=0
case $1 in
cpu)
    for _ in $(seq "$2"); do
        while :; do :; done &
        stats="$stats /proc/$!/stat"
    done
    while :; do
        tell "$(awk '{ ticks += $14 + $15 } END { print ticks }' $stats)"
        sleep 1
    done ;;
memory)
    # dd has one buffer of that size, which the kernel fills for each block.
    while :; do
        tell $count
        blocks=$((256 / $2 + 1))
        dd if=/dev/zero of=/dev/null bs="$2M" count=$blocks iflag=fullblock status=none
        count=$((count + $2 * blocks))
    done ;;
receive)
    while :; do nc -l -p "$2" -e dd of=/dev/null bs=64k status=none || sleep 1; done &
    wait ;;
send)
    while :; do
        tell $count
        sleep 1 &
        if nc -w 5 "$2" "$3" -e dd if=/dev/zero bs=64k count=$(($4 * 16)) status=none; then count=$((count + $4)); fi
        wait
    done ;;
esac
