# On which NUMA nodes guaranteed pods have their pages.
awk "$library"' BEGIN {
    for (i = 1; i < ARGC; i++) {
        file = ARGV[i] "/cgroup"
        while ((getline line < file) > 0) dump_pages(line)
        close(file)
    }
    dump_page_size()
}' /proc/[0-9]*
