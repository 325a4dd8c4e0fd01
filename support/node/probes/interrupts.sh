# Each interrupt with its counts that are not zero, where it may go and does go, and whether that can be changed.
awk "$library"' BEGIN {
    dump("/proc/irq/default_smp_affinity")
    file = "/proc/interrupts"
    getline line < file; n = split(line, cpu, " ")
    while ((getline line < file) > 0) {
        sub(/:/, ": ", line)  # Arm leaves no space before a count of ten digits.
        m = split(line, field, " "); counts = words = ""
        if (m <= n + 1) continue
        for (i = 1; i <= n; i++) if (field[i + 1] != "0") counts = counts " " substr(cpu[i], 4) "=" field[i + 1]
        for (i = n + 2; i <= m; i++) words = words " " field[i]
        irq = substr(field[1], 1, length(field[1]) - 1)
        print "interrupt\t" irq "\t" counts "\t" words
        dump("/proc/irq/" irq "/smp_affinity_list"); dump("/proc/irq/" irq "/effective_affinity_list")
    }
}'
print_channels vmbus all
stat -c 'mode	%n %a' /proc/irq/*/smp_affinity_list 2> /dev/null
