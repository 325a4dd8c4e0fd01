"""Which of the words on the kernel's command line are in force."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from support.redaction import Redacted

# Each use of these counts.
_CUMULATIVE = re.compile(
    r"hugepagesz|hugepages|console|memmap|acpi_osi|video|ip|ifname|nameserver|bond|vlan"
    r"|rd\.(lvm\.(lv|vg)|(luks|md)\.uuid)|(rd\.)?systemd\.(mask|wants|setenv|set_credential)"
)
# These take a list of options, and the lists of several uses add up.
_LISTS = re.compile(r"(intel_|amd_)?iommu|pci|efi|modprobe\.blacklist|rd\.driver\.(blacklist|pre|post)")
# Options that undo each other, so that the last one counts.
_RIVALS = re.compile(
    r"(intel_iommu=)(?:on|off)|(intel_iommu=sm)_(?:on|off)|(amd_iommu=pgtbl)_v\d|(pci=pcie_bus)_\w+"
    r"|(pci=(?:realloc|ecrc))(?:=\w+)?|(iommu=)(?:no)?(pt|force|merge|panic)"
)
# The kernel refuses a second list of CPUs for the same kind of isolation.
_FIRST_COUNTS = ("isolcpus", "nohz_full")


@dataclass(frozen=True)
class Argument:
    """A kernel argument, with `_` for each `-` in its name as the kernel reads it. A bare one has no value."""

    name: str
    value: str | None = None

    @classmethod
    def of(cls, word: str) -> "Argument":
        name, equals, value = word.replace('"', "").partition("=")
        return cls(name.replace("-", "_"), (word.value if isinstance(word, Redacted) else value) if equals else None)

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"

    def options(self) -> list["Argument"]:
        """Return one argument for each option, if it takes a list of them. Otherwise return it alone."""
        is_list = self.value and _LISTS.fullmatch(self.name) and not isinstance(self.value, Redacted)
        return [Argument(self.name, each) for each in str(self.value).split(",")] if is_list else [self]


def isolation_flags(argument: Argument) -> frozenset[str]:
    """Return the kinds of isolation that `isolcpus` or `nohz_full` asks for: `domain`, `managed_irq` or `nohz`."""
    if argument.name == "nohz_full":
        return frozenset({"nohz"})
    return frozenset({"domain", "managed_irq", "nohz"}.intersection((argument.value or "").split(",")) or {"domain"})


def in_force(words: Iterable[str]) -> list[Argument]:
    """Return the arguments that no other one overrides, with each list of options taken apart."""
    found: dict[object, Argument] = {}
    for argument in (option for word in words for option in Argument.of(word).options()):
        if argument.name in _FIRST_COUNTS:
            found.setdefault((argument.name, isolation_flags(argument)), argument)
        elif rivals := _RIVALS.fullmatch(str(argument)):
            found[rivals.groups()] = argument
        else:
            adds_up = _CUMULATIVE.fullmatch(argument.name) or _LISTS.fullmatch(argument.name)
            found[argument if adds_up else argument.name] = argument
    return list(found.values())
