# Restarts the kubelet with other configuration files. Runs on the node as a systemd unit of its own,
# so it outlives the kubelet, the pod that started it and the run.
#
# The run confirms a kubelet that works by removing $folder/pending. If the kubelet dies first, or no
# confirmation comes in time, this script restores the original files: without a kubelet the run cannot exec here.
#
# $source is `next` or `original` for those files. `unchanged` keeps the files and the checkpoints, and so do:
# `slowly`, which leaves the kubelet stopped for a moment; `reboot`; and `booted`, which watches over that reboot.
#
# It runs after undo_hardware.sh and upgrade_kubelet.sh.
#
# $ours are the ids of the run's own pods, and $known those of all pods that the run has already checked for pinning.
folder=$1 token=$2 unit=$3 root=$4 seconds=$5 source=$6 ours=$7 known=$8
shift 8
cd "$folder" || exit
exec 9> lock
flock 9

# Prints the id of each pod that has a process. A checkpoint may still list one that is gone.
living_pods() {
    cat /proc/[0-9]*/cgroup 2> /dev/null | grep -Ev "$1" |
        sed -n 's/.*pod\([0-9a-f_-]\{32,36\}\).*/\1/p' | tr _ - | sort -u
}

# Prints somebody else's pods that a restart could move or reject.
strangers() {
    for pod in $(living_pods '^$'); do
        case $ours in *"$pod"*) continue ;; esac
        grep -qsF "\"$pod\"" "$root/cpu_manager_state" && echo "$pod"
        [ -e static-memory ] && grep -qsF "\"$pod\"" "$root/memory_manager_state" && echo "$pod"
    done
    # Under the none policy no checkpoint shows a guaranteed pod that the new settings would pin.
    [ "$1" != next ] || for pod in $(living_pods 'burstable|besteffort'); do
        case $known in *"$pod"*) ;; *) echo "$pod" ;; esac
    done
}

is_refused() {
    found=$(strangers "$1")
    [ -n "$found" ] && echo "$token" $found > refused
}

# Fails, with the kubelet's files and checkpoints as they were, if `strangers` finds a pod.
restart_with() {
    from=$1
    shift
    is_refused "$from" && return 1
    systemctl stop "$unit"
    stopped_at=$(date +%s)
    is_refused "$from" && from=refused  # Only now can no further pod be admitted.
    echo "$token $stopped_at" > stopped
    if [ "$from" = next ] || [ "$from" = original ]; then
        n=0
        for file; do
            n=$((n + 1))
            cmp -s "$from/$n" "$file" || tee "applied.$n" < "$from/$n" > "$file"
        done
        undo_hardware
        undo_upgrade
        # A kubelet will not start on a checkpoint that was made under other settings.
        rm -f "$root/cpu_manager_state" "$root/memory_manager_state"
    fi
    [ "$from" != unchanged ] || { write_all writes; upgrade; }
    rm -f writes upgrade
    [ "$from" != slowly ] || sleep 10
    systemctl start "$unit" || { systemctl reset-failed "$unit"; systemctl start "$unit"; }
    [ "$from" != refused ]
}

is_pending() {
    [ -e pending ] && read -r current < pending && [ "$current" = "$token" ]
}

has_died() {
    # While a node boots, a kubelet may exit a few times for want of its runtime or its network.
    if [ "$source" = booted ]; then
        [ "$(systemctl show --property=NRestarts --value "$unit")" -ge 5 ]
    else
        [ ! -d "/proc/$pid" ]
    fi
}

is_pending || exit 0
case $source in
reboot)
    if is_refused unchanged; then rm pending; else sync; systemctl reboot; fi
    exit
    ;;
booted)
    stopped_at=$(date +%s)
    echo "$token $stopped_at" > stopped
    ;;
*)
    restart_with "$source" "$@" || { is_pending && rm pending; exit 0; }
    [ "$source" = original ] && exit
    ;;
esac

pid=$(systemctl show --property=MainPID --value "$unit")
while is_pending; do
    if has_died || [ "$seconds" -le 0 ]; then
        # Without Go's stack frames, which would push the cause of a panic out.
        journalctl --unit="$unit" --lines=200 --output=cat --no-pager 2>&1 |
            grep -vE '^(goroutine |[[:space:]]|[^ ]+\(.*\)$)' | tail -n 8 > rolled-back
        journalctl --unit="$unit" --since="@$stopped_at" --output=cat --no-pager 2>&1 |
            grep -F 'Failed to start ContainerManager' | tail -n 1 >> rolled-back
        has_died && echo "(it exited)" >> rolled-back
        echo "(the node has put the original settings back)" >> rolled-back
        restart_with original "$@" || rm rolled-back
        is_pending && rm pending
        exit 0
    fi
    seconds=$((seconds - 2))
    sleep 2
done
