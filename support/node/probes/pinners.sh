# What programs other than the kubelet have noted of containers' CPUs. $1: the kubelet's root folder.
# It starts no process on a node that has none of them.
follow /var/lib/nri-resource-policy
if [ -f ".$real/cache" ]; then
    # The cache also has each container's arguments and environment, which are left on the node.
    awk '
    function found(text, pattern) { return match(text, pattern) ? substr(text, RSTART, RLENGTH) : "" }
    {
        n = split($0, part, /"Ctr":[{]"id":"/)
        print "nri-policy\t" found(part[n], "\"PolicyName\":\"[-a-z]*\"")
        for (i = 2; i <= n; i++) {
            cpu = found(part[i], "\"cpu\":[{]([^{}]|[{][^{}]*[}])*[}]")
            print "nri-container\t" found(part[i], "^[0-9a-f]+"), found(part[i], "\"state\":-?[0-9]+"), \
                found(cpu, "\"cpus\":\"[-,0-9]*\""), found(cpu, "\"mems\":\"[-,0-9]*\"")
        }
    }' ".$real/cache"
    find ".$real/containers" -name resources.sh -newer ".$real/cache" 2> /dev/null | awk -F / '{ print "nri-newer\t" $(NF - 1) }'
    awk 'BEGIN {
        for (i = 1; i < ARGC; i++) {
            n = split(ARGV[i], name, "/")
            while ((getline line < ARGV[i]) > 0) if (line ~ /^[A-Z]+_CPUS=/) print "nri-export\t" name[n - 1], line
            close(ARGV[i])
        }
    }' ".$real"/containers/*/resources.sh
fi
if [ -d ".$1/plugins/dra.cpu" ]; then
    STATE=".$1/dra_manager_state" awk 'BEGIN {
        while ((getline line < ENVIRON["STATE"]) > 0) print "dra-state\t" line
        for (i = 1; i < ARGC; i++) {
            while ((getline line < ARGV[i]) > 0)
                if (match(line, /DRA_CPUSET_[-0-9a-f]+=[-,0-9]*/)) print "dra-cpus\t" substr(line, RSTART + 11, RLENGTH - 11)
            close(ARGV[i])
        }
    }' run/cdi/dra.k8s.io-cpu*
fi
if [ -f ".$real/cache" ] || [ -d ".$1/plugins/dra.cpu" ]; then
    awk 'BEGIN {
        for (i = 1; i < ARGC; i++) {
            file = ARGV[i] "/comm"
            if ((getline name < file) > 0 && name ~ /^(nri-resource-po|dracpu)$/) print "pinner\t" name
            close(file)
        }
    }' /proc/[0-9]*
fi
[ ! -d etc/crio ] || awk 'BEGIN {
    for (i = 1; i < ARGC; i++) {
        while ((getline line < ARGV[i]) > 0) if (sub(/^[ \t]*([a-z]+\.)*shared_cpuset[ \t]*=[ \t]*./, "", line) && match(line, /^[-,0-9]*/))
            print "crio-shared\t=" substr(line, 1, RLENGTH)
        close(ARGV[i])
    }
}' etc/crio/crio.conf $(find etc/crio/crio.conf.d/ ! -type d 2> /dev/null | sort)
