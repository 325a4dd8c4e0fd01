# What the kubelet reads when it starts. $1: its root folder, $2: its --config, $3: its --config-dir, $4: its unit.

# Prints when the file $2 was last changed, under the name $1. Fails if there is no such file.
modified() {
    follow "$2"
    [ -f ".$real" ] && printf '%s\t%s %s\n' "$1" "$(stat -c %Y ".$real")" "$2"
}
configuration() {
    modified config-file "$1" && LABEL="config:$1" awk '{ print ENVIRON["LABEL"] "\t" $0 }' ".$real"
}

STATE="$1/memory_manager_state" awk "$library"' BEGIN { dump_even_empty(ENVIRON["STATE"]) }'
print_devices

[ -z "$2" ] || configuration "$2"
if [ -n "$3" ]; then
    follow "$3"
    find ".$real" -name '*.conf' ! -type d 2> /dev/null | while IFS= read -r file; do configuration "${file#.}"; done
fi
[ -z "$4" ] || for folder in etc run usr/lib; do
    for file in "$folder/systemd/system/$4" "$folder/systemd/system/$4".d/*.conf; do
        modified unit-file "/$file" || continue
        sed -n 's/^ *EnvironmentFile *= *-\{0,1\}//p' ".$real" | while read -r named; do modified unit-file "$named"; done
    done
done
true
