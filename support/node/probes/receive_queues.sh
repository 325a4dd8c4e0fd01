# Each receive queue of the host's network interfaces, and its RPS mask.
for queue in sys/class/net/*/queues/rx-*; do [ ! -d "$queue" ] || printf '/%s\n' "$queue"; done |
    awk "$library"' { print "receive-queue\t" $0; dump($0 "/rps_cpus") }'
