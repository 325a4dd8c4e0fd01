# Functions for switch_kubelet.sh, which put another program in the kubelet's place and take it away again.
#
# It is mounted over the node's own, so no file is changed, and a reboot undoes it too. In $folder, `upgrade` has the
# path of the kubelet and then that of the new program. It becomes `upgraded`, beside the `states` of the old kubelet,
# which may be unable to read those of a newer one.

upgrade() {
    [ -e upgrade ] || return 0
    { read -r program; read -r newer; } < upgrade
    mkdir -p states
    for state in "$root"/*_state; do [ ! -f "$state" ] || cp -p "$state" states/; done
    mv upgrade upgraded
    sync -f .
    mount --bind "$newer" "$program"
}

undo_upgrade() {
    rm -f upgrade
    [ -e upgraded ] || return 0
    { read -r program; read -r newer; } < upgraded
    [ ! "$program" -ef "$newer" ] || umount --lazy "$program" || return
    for state in "$root"/*_state; do [ -e "states/${state##*/}" ] || rm -f "$state"; done
    cp -p states/* "$root/"
    rm upgraded
    rm -r states
}
