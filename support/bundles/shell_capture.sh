#!/bin/sh
# Takes a capture of this node for `nodespec show --from FILE`. It needs no kubelet and no API server.
# Run it as root:  sh THIS-SCRIPT FILE [the kubelet's flags, such as --root-dir=DIR, if they are not found]
# It reads /proc, /sys and the kubelet's files, runs `kubelet --version` and `ethtool -i`, and writes FILE and a temporary folder.

fail() { echo "$1" >&2; exit 2; }
case $1 in
"" | -*) fail "Usage: sh $0 FILE [--config=FILE] [--config-dir=DIR] [--root-dir=DIR]" ;;
/*) output=$1 ;;
*) output=$started_in/$1 ;;
esac
shift
[ ! -e "$output" ] || fail "$output exists already."
[ -d "${output%/*}/" ] || fail "${output%/*} is not a folder."
umask 077
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
mkdir "$work/kubelet"

# Prints the node's file $1, if it has one.
contents() { follow "$1"; [ ! -f ".$real" ] || { cat ".$real"; echo; }; }

# The words of the running kubelet's command line, or else those of its unit and the unit's environment files.
kubelet_words() {
    print_kubelet | awk -F '\t' '
        { split($1, part, "/") }
        $1 ~ /cgroup$/ && $2 ~ /kubepods/ { in_pod[part[3]] }
        $1 ~ /cmdline$/ && !(part[3] in in_pod) && (!pid || pid == part[3]) { pid = part[3]; print $2 }' | grep . && return
    unit=$(for folder in etc run usr/lib; do contents "/$folder/systemd/system/kubelet.service" | grep . && break; done
        for folder in usr/lib run etc; do
            for file in "$folder"/systemd/system/kubelet.service.d/*.conf; do contents "/$file"; done
        done)
    {
        printf '%s\n' "$unit"
        printf '%s\n' "$unit" | sed -n 's/^ *EnvironmentFile *= *-\{0,1\}//p' | while read -r file; do contents "$file"; done
    } | awk '!/^[ \t]*([#;]|Exec(StartPre|StartPost|Stop|Reload))/ {
        gsub(/["\047\\]/, ""); sub(/^[ \t]*(Environment=|ExecStart=)?([A-Z_]+=)?/, "")
        for (i = 1; i <= NF; i++) print $i
    }'
}

# Of the kubelet's flags and settings, only those leave the node that are about CPUs, memory and topology.
known_flags() {
    awk -v known=" $flags " '
        function is_known(word) { sub(/=.*/, "", word); gsub(/[-_]/, "", word); return index(known, " " word " ") }
        /^--/ { if (name) print name; name = ""; if (is_known($0)) { if (/=/) print; else name = $0 }; next }
        name { print name (/^[-$]/ ? "" : "=" $0); name = "" }
        END { if (name) print name }'
}
known_settings() {
    awk -v known=" $keys " '
        function is_known(member) {
            sub(/^[ \t\n]*["\047]?/, "", member); sub(/["\047]?[ \t]*:.*/, "", member)
            return index(known, " " member " ")
        }
        { sub(/\r$/, ""); sub(/(^|[ \t])#[^"]*$/, ""); sub(/^[ \t]*#.*/, "") }
        !form && /[^ \t]/ && !/^---/ { form = /^[ \t]*[{]/ ? "flow" : "block"; match($0, /[^ ]/); margin = RSTART }
        form == "flow" { text = text $0 "\n" }
        form == "block" && match($0, /[^ ]/) {
            if (RSTART <= margin && substr($0, RSTART, 2) != "- ") keep = is_known($0)
            if (keep) print
        }
        END {
            for (i = 1; i <= length(text); i++) {
                c = substr(text, i, 1)
                if (quote) { if (c == "\\") c = c substr(text, ++i, 1); else if (c == quote) quote = "" }
                else if (c == "\"" || c == "\047") quote = c
                else if (c == "{" || c == "[") { if (!depth++) continue }
                else if ((c == "}" || c == "]") && !--depth || c == "," && depth == 1) {
                    if (is_known(member)) kept = kept (kept ? "," : "") member
                    member = ""; continue
                }
                member = member c
            }
            if (form == "flow") print "{" kept (depth ? "" : "}")
        }'
}
# A kernel argument keeps its value only if that is plain, and nothing in it has a name like a secret.
redacted() {
    awk -v secret="$secret_words" '
        index($0, "/proc/cmdline\t") != 1 { print; next }
        {
            $1 = ""; gsub(/"[^"]*("|$)/, "\"", $0); line = ""
            for (i = 1; i <= NF && $i != "--"; i++) {
                name = value = $i; sub(/=.*/, "", name); sub(/^[^=]*=?/, "", value)
                if (name !~ /^[-A-Za-z0-9_.]+$/ || length(name) > 39 && name ~ /[A-Z]/ || $(i - 1) ~ /^-/) word = "(redacted)"
                else if (value ~ /^([01]|on|off|yes|no|true|false)?$/) word = $i
                else if (tolower($i) ~ secret || value ~ /[@?"]|:\/\// || value ~ /[A-Z]/ && value ~ /^[-A-Za-z0-9_+\/=]+$/ && length(value) > 39)
                    word = name "=(redacted)"
                else word = $i
                line = line (line ? " " : "") word
            }
            print "/proc/cmdline\t" line
        }'
}
flag() { sed -n "s/^--$1=//p" "$work/kubelet/flags" | tail -n 1; }

words=$(kubelet_words)
printf '%s\n' "$words" "$@" | known_flags > "$work/kubelet/flags"
root=$(flag root-dir)
follow "${root:-/var/lib/kubelet}"
root=$real
echo "$root" > "$work/kubelet/root"

# Keep off the pinned CPUs, unless this shell is confined already.
pool=$(contents "$root/cpu_manager_state" | sed -n 's/.*"defaultCpuSet": *"\([-0-9,]*\)".*/\1/p')
[ -z "$pool" ] || [ "$(nproc 2> /dev/null)" != "$(grep -c '^cpu[0-9]' /proc/stat)" ] || taskset -pc "$pool" $$ > /dev/null 2>&1

number=0
{
    flag config
    folder=$(flag config-dir)
    [ -z "$folder" ] || { follow "$folder"; find ".$real" -name '*.conf' ! -type d | LC_ALL=C sort | sed 's/^\.//'; }
} | grep . > "$work/kubelet/files"
while IFS= read -r file; do
    number=$((number + 1))
    follow "$file"
    [ ! -f ".$real" ] || known_settings < ".$real" > "$work/kubelet/file-$number"
done < "$work/kubelet/files"
[ "$number" != 0 ] || echo "The kubelet's configuration was not found. To have it judged, add --config=FILE." >&2

echo "Reading the node, with a sample of $((parts * pause)) s" >&2
number=0
print_tally > "$work/tally-0"
while [ $((number += 1)) -le "$parts" ]; do
    sleep "$pause"
    print_tally > "$work/tally-$number"
done
print_reading "$root" "" "" "" | redacted > "$work/reading"
print_tuning | awk '!/^\/proc\/sys\/.*(@|:\/\/)/' > "$work/tuning"

program=$(printf '%s\n' "$words" | grep '^/.*/kubelet$' | while read -r path; do [ ! -f "$path" ] || echo "$path"; done | tail -n 1)
"${program:-kubelet}" --version 2> /dev/null > "$work/kubelet/version"
ls var/log/pods > "$work/pods" 2> /dev/null
uname -n > "$work/hostname"
uname -a > "$work/uname"
mkdir "$work/etc"
contents /etc/os-release | grep '^PRETTY_NAME=' > "$work/etc/os-release"
echo "$probes" > "$work/probes"
echo "{\"format\": $format}" > "$work/$index"
(cd "$work" && tar -cf - ./*) | gzip > "$output" && gzip -t < "$output" || { rm -f "$output"; fail "Cannot write $output."; }
echo "Wrote $output" >&2
