"""Globs of files in /proc and /sys: which may be read, and what each matches."""

import re
from fnmatch import fnmatchcase

from support.errors import BadInput
from support.userfile import suggestion

MOST_WILDCARDS = 3  # Links in /sys form loops, so each further level multiplies the matches.
# The rest of /proc has processes' secrets and memory, and files whose reading blocks or holds a lock of the kernel.
_OPEN_IN_PROC = """
    buddyinfo cgroups cpuinfo crypto devices diskstats dma filesystems interrupts ioports loadavg mdstat meminfo misc
    modules mtrr partitions schedstat softirqs stat swaps uptime version vmstat zoneinfo irq pressure sys
    driver/nvidia/gpus driver/nvidia/params driver/nvidia/version
    net/bonding net/dev net/netstat net/route net/snmp net/snmp6 net/sockstat net/softnet_stat net/vlan
""".split()  # noqa: SIM905
# To look into some of these mounts a file system.
_CLOSED_FOLDERS = """
    /proc/sys/fs/binfmt_misc /sys/firmware /sys/fs/bpf /sys/fs/fuse /sys/fs/pstore /sys/hypervisor
    /sys/kernel/config /sys/kernel/debug /sys/kernel/security /sys/kernel/tracing
""".split()  # noqa: SIM905
# Files that may be secret, are a device's memory, or block or act when they are read. Python and awk both read this.
CLOSED_FILES = (
    "/of_node/|/[^/]*(secret|passw|token|psk|chap|key([._-][^/]*)?$)[^/]*$"
    "|/(core_pattern|stat_refresh|wakeup_count|hot_add|config|rom|vpd|eeprom|nvmem|resource[0-9][^/]*)$"
)


def has_wildcard(glob: str) -> bool:
    return bool(re.search(r"[*?[]", glob))


def require_readable(glob: str) -> None:
    """Raise BadInput unless this is a glob that may be expanded on a node. The node checks each match again."""
    parts = glob.split("/")
    if not re.fullmatch(r"/(proc|sys)(/[^/.][^/]*)+", glob):
        raise BadInput(f"{glob!r} is not the whole path of a file in /proc or /sys, without . or ..")
    if odd := re.search(r"[^-\w/.:,+@=*?!\[\]]|\*\*|\[\[", glob, re.ASCII):
        raise BadInput(f"{glob!r} has {odd[0]!r}: a glob takes *, ? and [0-9], and ? stands for any character")
    if sum(map(has_wildcard, parts)) > MOST_WILDCARDS:
        raise BadInput(f"{glob} has wildcards on more than {MOST_WILDCARDS} levels")
    if parts[1] == "proc" and not any(f"{glob}/".startswith(f"/proc/{each}/") for each in _OPEN_IN_PROC):
        hint = suggestion(parts[2], _OPEN_IN_PROC) or f". Of /proc, these are: {', '.join(_OPEN_IN_PROC)}"
        raise BadInput(f"{glob} is not read, since it may be secret or disturb the node{hint}")
    for folder in _CLOSED_FOLDERS:
        if len(parts) > (depth := folder.count("/") + 1) and matches(folder, "/".join(parts[:depth])):
            raise BadInput(f"{glob} leads into {folder}, which is not read, since it may be secret or disturb the node")
    if re.search(CLOSED_FILES, glob):
        raise BadInput(f"{glob} is not read, since it may be secret or disturb the node")


def matches(path: str, glob: str) -> bool:
    return path.count("/") == glob.count("/") and all(map(fnmatchcase, path.split("/"), glob.split("/")))


def is_within(inner: str, outer: str) -> bool:
    """Return whether the second glob certainly matches each path that the first does."""

    def is_part_within(part: str, other: str) -> bool:
        if not has_wildcard(part):
            return fnmatchcase(part, other)
        return part == other or (other.endswith("*") and not has_wildcard(other[:-1]) and part.startswith(other[:-1]))

    return inner.count("/") == outer.count("/") and all(map(is_part_within, inner.split("/"), outer.split("/")))
