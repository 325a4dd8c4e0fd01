# Prepares and monitors a restart of the kubelet. Runs in the node's own mount namespace, and prints
# "name<TAB>value". What it keeps on the node is in $folder, until the original settings are back.
# It runs after undo_hardware.sh.
set -e
umask 077
folder=/var/lib/nodespec
units=/etc/systemd/system after_boot=nodespec-after-boot.service
verb=$1
shift

case $verb in
read)  # MAIN-FILE DROP-IN-FOLDER: the configuration files, in the order in which the kubelet reads them
    { [ -z "$1" ] || echo "$1"; [ -z "$2" ] || find -H "$2" -name '*.conf' ! -type d | LC_ALL=C sort; } |
        while IFS= read -r file; do
            content=$(base64 -w0 "$file")
            printf '%s\t%s\n' "$file" "$content"
        done
    ;;
room)  # PATH...: prints each of their folders that cannot be written, since a restart could then leave no kubelet
    for path in "$folder/switch" "$@"; do
        place=$(dirname "$(readlink -m "$path")")
        [ -d "$place" ] || place=${place%/*}
        why=$(LC_ALL=C head -c 262144 /dev/zero 2>&1 > "$place/.nodespec-room") || printf '%s\t%s\n' "$place" "${why##*: }"
        rm -f "$place/.nodespec-room" 2> /dev/null || true
    done
    ;;
stage)  # ROOT FILE CONTENT...: backs up the originals, once, and writes their replacements to $folder/next
    mkdir -p "$folder/next" "$folder/original.part"
    rm -f "$folder/writes" "$folder/upgrade"  # Those of a restart that was cancelled.
    if [ ! -d "$folder/original" ] && grep -qs '"policyName":"Static"' "$1/memory_manager_state"; then
        : > "$folder/static-memory"
    fi
    shift
    n=0
    while [ $# -gt 0 ]; do
        n=$((n + 1))
        [ -d "$folder/original" ] || cp "$1" "$folder/original.part/$n"
        printf %s "$2" | base64 -d > "$folder/next/$n"
        shift 2
    done
    [ -d "$folder/original" ] || { mv "$folder/original.part" "$folder/original"; sync -f "$folder"; }
    ;;
compare)  # FILE...: whether there is anything to undo, and what somebody else has edited since
    [ -d "$folder/original" ] || exit 0
    [ ! -e "$folder/pending" ] || printf 'changed\tpending\n'
    [ ! -e "$folder/undo" ] || printf 'changed\thardware\n'
    [ ! -e "$folder/upgraded" ] || printf 'changed\tprogram\n'
    n=0
    for file; do
        n=$((n + 1))
        cmp -s "$file" "$folder/original/$n" && continue
        printf 'changed\t%s\n' "$file"
        cmp -s "$file" "$folder/applied.$n" || printf 'edited\t%s (the original is %s)\n' "$file" "$folder/original/$n"
    done
    ;;
alter)  # WHEN PATH VALUE UNDO-PATH UNDO-VALUE: writes a file of sysfs now, or while the kubelet is next stopped
    printf '%s %s\n' "$4" "$5" >> "$folder/undo"
    case $2 in */online)  # Under the none policy a kubelet limits its pods to the online CPUs, and no other widens that.
        for pods in /sys/fs/cgroup/kubepods /sys/fs/cgroup/kubepods.slice; do
            [ ! -e "$pods/cpuset.cpus" ] || printf '%s %s\n' "$pods/cpuset.cpus" "$(cat "$pods/cpuset.cpus")" >> "$folder/undo"
        done
        save_resets "${2%/*}"
    esac
    if [ "$1" = now ]; then echo "$3" > "$2"; else printf '%s %s\n' "$2" "$3" > "$folder/writes"; fi
    ;;
upgrade)  # PROGRAM NEWER: puts the one in the place of the other while the kubelet is next stopped
    printf '%s\n' "$1" "$2" > "$folder/upgrade"
    ;;
revert)  # Undoes what `alter` has written, under a kubelet that need not restart for it. Prints what is left.
    undo_hardware 2> /dev/null || true
    [ ! -e "$folder/undo" ] || tr ' ' '\t' < "$folder/undo"
    [ ! -e "$folder/resets" ] || sed 1d "$folder/resets" | cut -d ' ' -f 1,2 | tr ' ' '\t'
    ;;
arm)  # UNIT COMMAND: has the node run the command once, when it next starts the kubelet's unit
    printf '%s\n' "$2" > "$folder/after-boot.sh"
    printf '[Unit]\nAfter=%s\n[Service]\nExecStart=/bin/sh %s\n' "$1" "$folder/after-boot.sh" > "$units/$after_boot"
    chmod 644 "$units/$after_boot"
    mkdir -p -m 755 "$units/$1.wants"
    ln -sf "../$after_boot" "$units/$1.wants/$after_boot"
    ;;
launch)  # SCRIPT TOKEN ARGUMENT...
    printf %s "$1" > "$folder/switch.part"
    mv "$folder/switch.part" "$folder/switch.sh"  # An earlier one may still be running.
    shift
    echo "$1" > "$folder/pending"
    rm -f "$folder/rolled-back"
    systemd-run --quiet --collect --no-block --unit="nodespec-$1" /bin/sh "$folder/switch.sh" "$folder" "$@"
    ;;
status)
    [ ! -d "$folder/original" ] || printf 'staged\t%s\n' "$(stat -c %Y "$folder/original")"
    for name in stopped refused rolled-back; do
        [ ! -e "$folder/$name" ] || while IFS= read -r line; do printf '%s\t%s\n' "$name" "$line"; done < "$folder/$name"
    done
    ;;
confirm)
    rm -f "$folder/pending"
    ;;
forget)
    for link in "$units"/*.wants/"$after_boot"; do
        [ ! -L "$link" ] || { rm "$link"; rmdir "${link%/*}" 2> /dev/null || true; }
    done
    rm -f "$units/$after_boot"
    rm -rf "$folder"
    ;;
esac
