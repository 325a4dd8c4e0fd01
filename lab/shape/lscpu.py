"""Reads a machine's shape from the output of `lscpu -p`."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from lab.shape.model import Cpu, Shape

MOST_CPUS = 8192  # Linux takes no more, and no NUMA node above 1023.
MOST_NUMA_NODES = 1024


def parse_lscpu(text: str, path: Path) -> Shape:
    """Return the shape in a file's text. Raises ValueError, with the line, for anything else."""
    columns: list[str] = []
    found: dict[int, Cpu | None] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        fields = [field.strip() for field in re.split("[,:]", line.lstrip("#").lower())]
        if {"cpu", "core", "socket"} <= set(fields):
            columns = fields
        elif columns and line and not line.startswith("#"):
            try:
                _add(found, columns, fields)
            except ValueError as error:
                raise ValueError(f"{path}:{number}: {error}") from None
    if not any(found.values()):
        raise ValueError(
            f"{path} is not the output of `lscpu -p`, with rows below a line like `# CPU,Core,Socket,Node`, "
            "nor that of `nodespec show -o json`"
        )
    return shape_of(found)


def _add(found: dict[int, Cpu | None], columns: list[str], fields: list[str]) -> None:
    """Add a row's CPU, which is None if it is offline."""
    row = {name: value for name, value in zip(columns, fields, strict=False) if value not in ("", "-")}

    def whole(name: str, below: int = MOST_CPUS) -> int:
        text = row.get(name, "0")
        if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) >= below:
            raise ValueError(f"expected a number below {below} in the column {name} (found {text!r})")
        return int(text)

    number = whole("cpu")
    if "cpu" not in row or ("core" in row and len(fields) < len(columns)):
        raise ValueError(f"expected a value for each of {','.join(columns)}")
    if number in found:
        raise ValueError(f"CPU {number} is listed twice: give the output of one machine")
    online = "core" in row and row.get("online") != "n"
    found[number] = (
        Cpu(whole("socket", 10**9), whole("l3", 10**9), whole("core"), whole("node", MOST_NUMA_NODES))
        if online
        else None
    )


def shape_of(found: dict[int, Cpu | None]) -> Shape:
    """Return the shape. A number that is skipped is an offline CPU, or a NUMA node without CPUs.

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
    numa_nodes = {cpu.numa_node for cpu in cpus}
    return Shape(tuple(cpus), max(numa_nodes) + 1 - len(numa_nodes))
