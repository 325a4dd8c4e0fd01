# The path $1, with its symbolic links followed.
follow "$1"
printf '%s\t%s\n' "$1" "$real"
