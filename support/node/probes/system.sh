# The kernel's release, the operating system and the CPU's vendor.
awk "$library"' BEGIN {
    dump("/proc/sys/kernel/osrelease"); dump("/usr/lib/os-release"); dump("/etc/os-release")
    dump("/proc/cpuinfo", "^vendor_id")
}'
