"""Reads a machine's shape from the output of `lscpu -p` or `lscpu -e`."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from lab.shape.model import Cpu, Shape

MOST_CPUS = 8192  # Linux takes no more, and no NUMA node above 1023.
MOST_NUMA_NODES = 1024
_CACHE = re.compile(r"l\d[di]?")
Row = dict[str, str]


def parse_lscpu(text: str, path: Path) -> Shape:
    """Return the shape in a file's text. Raises ValueError, with the line, for anything else."""
    columns: list[str] = []
    between = None
    found: dict[int, Cpu | None] = {}
    l1_caches: dict[int, str | None] = {}
    for number, line in enumerate(map(str.strip, text.lower().splitlines()), start=1):
        separator = "," if "," in line else None  # The rows of -e may have decimal commas, and its heading has none.
        fields = [field.strip() for field in line.lstrip("#").split(separator)]
        if {"cpu", "core"} <= set(fields) and {"socket", "cluster"} & set(fields):
            columns, between = fields, separator
        elif columns and line and not line.startswith("#"):
            try:
                row = _row(columns, line.split(between))
                l1_caches[_add(found, row)] = row.get("l1d")
            except ValueError as error:
                raise ValueError(f"{path}:{number}: {error}") from None
    if not any(found.values()):
        raise ValueError(
            f"{path} is not the output of `lscpu -p` or `lscpu -e`, with rows below a line like "
            "`# CPU,Core,Socket,Node`, nor that of `nodespec show -o json`"
        )
    return shape_of(found | _with_distinct_cores(found, l1_caches))


def _row(columns: list[str], fields: list[str]) -> Row:
    """Return the values that a row has. One column may hold all caches, and a CPU may lack the last of those."""
    row = {
        name: value.strip()
        for column, field in zip(columns, fields, strict=False)
        for name, value in zip(column.split(":"), field.split(":"), strict=False)
        if value.strip() not in ("", "-")
    }
    if "cpu" not in row or ("core" in row and not all(map(_CACHE.fullmatch, columns[len(fields) :]))):
        raise ValueError(f"expected a value for each of {','.join(columns)}")
    return row


def _add(found: dict[int, Cpu | None], row: Row) -> int:
    """Add a row's CPU, which is None if it is offline, and return its number."""

    def whole(name: str, below: int = MOST_CPUS) -> int:
        text = row.get(name, "0")
        if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) >= below:
            raise ValueError(f"expected a number below {below} in the column {name} (found {text!r})")
        return int(text)

    number = whole("cpu")
    if number in found:
        raise ValueError(f"CPU {number} is listed twice: give the output of one machine")
    found[number] = None
    if "core" in row and row.get("online") not in ("n", "no"):
        socket = whole("socket" if "socket" in row else "cluster", 10**9)  # Some Arm machines show only clusters.
        l3 = whole("l3", 10**9) if "l3" in row else -1
        found[number] = Cpu(socket, l3, whole("core"), whole("node", MOST_NUMA_NODES))
    return number


def _with_distinct_cores(found: dict[int, Cpu | None], l1_caches: dict[int, str | None]) -> dict[int, Cpu]:
    """Return the online CPUs. lscpu numbers the cores of each type from 0, so their L1 caches tell them apart.

    Numbers that never start again are trusted, since POWER and virtual machines have several L1 caches in a core.
    """
    online = {number: cpu for number, cpu in sorted(found.items()) if cpu}
    runs = [core for core, _ in groupby((cpu.socket, cpu.core) for cpu in online.values())]
    if len(runs) == len(set(runs)):
        return online
    cores: dict[object, int] = {}
    return {
        number: replace(cpu, core=cores.setdefault((cpu.socket, cpu.core, l1_caches[number]), len(cores)))
        for number, cpu in online.items()
    }


def shape_of(found: dict[int, Cpu | None]) -> Shape:
    """Return the shape. A CPU number that is skipped is an offline CPU. NUMA nodes may have gaps in their numbers.

    lscpu does not show the core of an offline CPU, so it goes to the nearest of the cores with the fewest threads.
    """
    online = {number: cpu for number, cpu in found.items() if cpu}
    threads = Counter(online.values())
    first = {cpu: number for number, cpu in sorted(online.items(), reverse=True)}
    cpus = []
    for number in range(max(found) + 1):
        if not (cpu := online.get(number)):
            core = min(threads, key=lambda each: (threads[each], abs(first[each] - number), first[each]))
            threads[core] += 1
            cpu = replace(core, online=False)
        cpus.append(cpu)
    cpus.insert(0, cpus.pop(min(online)))  # A node's CPU 0 is always online.
    return Shape(tuple(cpus))
