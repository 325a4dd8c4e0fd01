"""The kernel arguments that are in force, and those of them that the nodes of a pool can share."""

import re
from collections.abc import Iterable

# Each use of these counts. Of any other argument only the last does.
_CUMULATIVE = ("hugepagesz", "hugepages", "console", "memmap", "pci", "modprobe.blacklist", "module_blacklist")
# These tell a machine where its disk, its address or its secrets are.
_INDIVIDUAL = re.compile(
    r"(?i)BOOT_IMAGE|BOOTIF|initrd|root|boot|resume(_offset)?|ip|ifname|nameserver|ostree|ds|rd\.(lvm|luks|md)\..*"
    r"|.*(uuid|machine_id|hostname|token|secret|password|key|url).*"
)


def name_of(argument: str) -> str:
    """Return the argument's name. The kernel takes - in it for _."""
    return argument.partition("=")[0].replace("-", "_")


def normal(argument: str) -> str:
    _, equals, value = argument.replace('"', "").partition("=")
    return name_of(argument.replace('"', "")) + equals + value


def in_force(arguments: Iterable[str]) -> list[str]:
    """Return the arguments that no later one overrides."""
    words = list(map(normal, arguments))
    last = {name_of(word): place for place, word in enumerate(words)}
    return [word for place, word in enumerate(words) if name_of(word) in _CUMULATIVE or last[name_of(word)] == place]


def shareable(arguments: Iterable[str]) -> list[str]:
    return [word for word in in_force(arguments) if not _INDIVIDUAL.fullmatch(name_of(word))]
