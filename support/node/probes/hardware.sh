# The kernel's arguments and isolated CPUs, each NUMA node's memory and huge pages, and the PCI devices.
awk "$library"' BEGIN {
    for (i = 1; i < ARGC; i++)
        dump("/" ARGV[i], ARGV[i] ~ /meminfo$/ ? "Mem(Total|Free)" : ARGV[i] ~ /uevent$/ ? "^(DRIVER|PCI_(CLASS|ID))=" : "")
}' proc/cmdline sys/devices/system/cpu/nohz_full sys/devices/system/cpu/isolated sys/devices/system/cpu/possible \
    sys/devices/system/node/node[0-9]*/meminfo sys/devices/system/node/node[0-9]*/hugepages/*/[nf]r*_hugepages \
    sys/bus/pci/devices/*/uevent sys/bus/pci/devices/*/numa_node sys/bus/pci/devices/*/irq
for irq in sys/bus/pci/devices/*/msi_irqs/[0-9]*; do echo "msi	$irq"; done
