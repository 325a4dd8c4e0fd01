# Functions for stage_kubelet.sh and switch_kubelet.sh, which undo a change of the hardware from two files in $folder.
#
# `undo` has a path and a value on each line, and each is written. `resets` has what the kernel may reset when a CPU
# goes offline, in the same form, and only what has changed since is written. Its first line is the id of the boot.

# Does the writes to sysfs that a file lists, and removes the file if all were taken.
write_all() {
    [ -e "$1" ] || return 0
    failed=
    while read -r path value; do
        case $path in */kubepods.slice/cpuset.cpus)  # Otherwise systemd would write back what it remembers.
            systemctl set-property --runtime kubepods.slice "AllowedCPUs=$value" || failed=yes
        esac
        echo "$value" > "$path" || failed=yes
    done < "$1"
    [ -z "$failed" ] && rm "$1"
}

# Prints when a thread started, which tells it from a later one with its id. Fails if nobody may set its affinity.
start_of() {
    read -r stat 2> /dev/null < "$1/stat" || return 1
    set -- ${stat##*) }
    [ $(($7 & 0x04000000)) -eq 0 ] && echo "${20}"
}

affinity_of() {
    sed -n 's/^Cpus_allowed_list:[[:space:]]*//p' "$1/status" 2> /dev/null
}

# CPU-FOLDER: prints the contents of `resets`.
print_resets() {
    cat /proc/sys/kernel/random/boot_id
    # The governor comes before the frequencies and the preference, which depend on it.
    for path in /proc/irq/[0-9]*/smp_affinity_list /sys/class/net/*/queues/*/[rx]ps_cpus \
        /sys/fs/resctrl/*/cpus_list /sys/fs/resctrl/mon_groups/*/cpus_list /sys/fs/resctrl/*/mon_groups/*/cpus_list \
        "$1"/cpufreq/scaling_governor "$1"/cpufreq/scaling_m??_freq "$1"/cpufreq/energy_performance_preference \
        "$1"/cpuidle/state*/disable "$1"/power/energy_perf_bias "$1"/power/pm_qos_resume_latency_us; do
        case $path in *' '*) continue ;; esac
        if read -r value 2> /dev/null < "$path"; then echo "$path $value"; fi
    done
    # A thread that has all the CPUs of its cpuset follows that. To set its affinity would stop it from doing so.
    printf '%s\n' /proc/[0-9]*/task/[0-9]*/status | xargs grep -sH '^Cpus_allowed_list:' | while read -r path value; do
        thread=${path%/status:*} cpuset= all=
        read -r cpuset 2> /dev/null < "$thread/cpuset" || true
        read -r all 2> /dev/null < "/sys/fs/cgroup$cpuset/cpuset.cpus.effective" || true
        case $value in "$all" | "$possible") continue ;; esac
        if start=$(start_of "$thread"); then echo "$thread $value $start"; fi
    done
}

# CPU-FOLDER: saves what the CPU's going offline may reset, unless an earlier change has yet to be undone.
save_resets() {
    [ ! -e "$folder/resets" ] || return 0
    read -r possible < /sys/devices/system/cpu/possible
    print_resets "$1" > "$folder/resets.part"
    mv "$folder/resets.part" "$folder/resets"
}

# PATH VALUE [START]: succeeds if that is as it was, or is gone.
is_as_before() {
    if [ -n "$3" ]; then
        [ "$(start_of "$1")" != "$3" ] || [ "$(affinity_of "$1")" = "$2" ]
    else
        ! read -r now 2> /dev/null < "$1" || [ "$now" = "$2" ]
    fi
}

# Leaves in `resets` only what the kernel has refused, so that a later call overwrites nobody's newer value.
undo_resets() {
    [ -e "$folder/resets" ] || return 0
    {
        read -r boot
        [ "$boot" != "$(cat /proc/sys/kernel/random/boot_id)" ] || while read -r path value start; do
            is_as_before "$path" "$value" "$start" && continue
            if [ -n "$start" ]; then taskset -pc "$value" "${path##*/}" > /dev/null; else echo "$value" > "$path"; fi ||
                is_as_before "$path" "$value" "$start" || echo "$path $value $start"
        done 2> /dev/null
    } < "$folder/resets" > "$folder/resets.left"
    if [ -s "$folder/resets.left" ]; then
        { echo "$boot"; cat "$folder/resets.left"; } > "$folder/resets.part"
        mv "$folder/resets.part" "$folder/resets"
    else
        rm "$folder/resets"
    fi
    rm "$folder/resets.left"
}

undo_hardware() {
    write_all "$folder/undo" && undo_resets
}
