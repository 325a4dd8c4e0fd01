# Restarts the kubelet with other configuration files. Runs on the node as a systemd unit of its own,
# so it outlives the kubelet, the pod that started it and the run.
#
# The run confirms a kubelet that works by removing $folder/pending. If the kubelet dies first, or no
# confirmation comes in time, the original files return: without a kubelet nobody could reach in.
folder=$1 token=$2 unit=$3 root=$4 patience=$5 source=$6
shift 6
cd "$folder" || exit
exec 9> lock
flock 9

restart_with() {
    from=$1
    shift
    systemctl stop "$unit"
    echo "$token $(date +%s)" > stopped
    if [ "$from" != unchanged ]; then
        n=0
        for file; do
            n=$((n + 1))
            cmp -s "$from/$n" "$file" || tee "applied.$n" < "$from/$n" > "$file"
        done
        # A kubelet will not start on a record that was made under other settings.
        rm -f "$root/cpu_manager_state" "$root/memory_manager_state"
    fi
    systemctl start "$unit" || { systemctl reset-failed "$unit"; systemctl start "$unit"; }
}

is_pending() {
    [ -e pending ] && read -r current < pending && [ "$current" = "$token" ]
}

is_pending || exit 0
restart_with "$source" "$@"
[ "$source" = original ] && exit

pid=$(systemctl show --property=MainPID --value "$unit")
while is_pending; do
    if [ ! -d "/proc/$pid" ] || [ "$patience" -le 0 ]; then
        journalctl --unit="$unit" --lines=8 --output=cat --no-pager > rolled-back 2>&1
        echo "(the node has put the original settings back)" >> rolled-back
        restart_with original "$@"
        is_pending && rm pending
        exit 0
    fi
    patience=$((patience - 2))
    sleep 2
done
