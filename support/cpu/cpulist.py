"""The kernel's list format for sets of CPUs and of memory nodes: `0,4-11`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

Cpus = frozenset[int]
HIGHEST = 99_999  # Far above any kernel's limit, and low enough that a damaged list cannot fill the memory.


@lru_cache(maxsize=1024)
def parse_list(text: str) -> Cpus:
    members: set[int] = set()
    for part in text.split(",") if text.strip() else ():
        bounds = re.fullmatch(r"\s*(\d+)(?:-(\d+))?\s*", part)
        if not bounds or not int(bounds[1]) <= int(bounds[2] or bounds[1]) <= HIGHEST:
            raise ValueError(f"{text!r} is not a CPU list")
        members.update(range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1))
    return frozenset(members)


def parse_mask(text: str) -> Cpus:
    """Parse the kernel's other format, a hexadecimal mask such as `000000ff,00000f01`."""
    bits = f"{int(text.replace(',', ''), 16):b}"
    return frozenset(cpu for cpu, bit in enumerate(reversed(bits[-HIGHEST:])) if bit == "1")


def format_list(members: Iterable[int]) -> str:
    return _formatted(frozenset(members))


@lru_cache(maxsize=1024)
def _formatted(members: Cpus) -> str:
    runs = groupby(enumerate(sorted(members)), lambda pair: pair[1] - pair[0])
    spans = [[member for _, member in run] for _, run in runs]
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)


def named(cpus: Cpus) -> str:
    """Return the CPUs as text for a message: `no CPU`, `CPU 3` or `CPUs 2-3,5`."""
    return f"CPU{'s' if len(cpus) > 1 else ''} {format_list(cpus)}" if cpus else "no CPU"


def counted(count: int, noun: str = "CPU") -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def union(sets: Iterable[Cpus]) -> Cpus:
    return Cpus().union(*sets)
