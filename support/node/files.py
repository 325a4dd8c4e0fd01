"""The files read from a node, and the CPU and NUMA topology that they show."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from support import redaction
from support.cpu.cpulist import named, parse_list, union
from support.cpu.topology import Core, Topology
from support.errors import NotRun, SuiteError
from support.flags import kernel_words

T = TypeVar("T")
_CPU = "/sys/devices/system/cpu"
_NODE = "/sys/devices/system/node/node"
_COMMAND_LINE = re.compile(r"/proc/(\d+/)?cmdline")
_HAS_MEMORY = "/sys/devices/system/node/has_memory"


class NodeFiles:
    """One reading of a node: the contents of the files that one exec has printed, by path.

    A command line has one word on each line, with its secrets redacted.
    """

    def __init__(self, dump: str) -> None:
        self._lines: dict[str, list[str]] = {}
        self._parsed: dict[object, Any] = {}
        for record in dump.splitlines():
            path, tab, line = record.partition("\t")
            if tab:
                self._lines.setdefault(path, []).append(line)
        for path in filter(_COMMAND_LINE.fullmatch, self._lines):
            words = kernel_words(self[path]) if path == "/proc/cmdline" else self._lines[path]
            self._lines[path] = redaction.command_line(words)

    @property
    def dump(self) -> str:
        """The reading as text, in the form in which it was printed."""
        return "".join(f"{path}\t{line}\n" for path, lines in self._lines.items() for line in lines)

    def words(self, path: str) -> list[str]:
        """Return the words of a command line. Raises SuiteError if it was not read."""
        return list(self._lines[path]) if self[path] else []

    @property
    def paths(self) -> list[str]:
        return list(self._lines)

    def get(self, path: str) -> str | None:
        return "\n".join(self._lines[path]) if path in self._lines else None

    def __getitem__(self, path: str) -> str:
        text = self.get(path)
        if text is None:
            raise SuiteError(f"cannot read {path} on the node")
        return text

    def fields(self, path: str, separator: str | None = None) -> dict[str, str]:
        """Return a file of name and value lines as a dict, which is empty if the file is missing."""
        pairs = (line.split(separator, 1) for line in self._lines.get(path, []))
        return {pair[0].strip(): pair[1].strip() for pair in pairs if len(pair) == 2}

    def parsed(self, parse: Callable[["NodeFiles"], T]) -> T:
        """Return `parse(self)`, cached for each `parse` function."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        found: T = self._parsed[parse]
        return found

    def numbers(self, pattern: str) -> Iterator[int]:
        """Yield the number that the pattern's first group captures in each matching path."""
        return (int(found[1]) for path in self._lines if (found := re.fullmatch(pattern, path)))


def topology_of(files: NodeFiles) -> Topology:
    """Return the node's topology. Raises NotRun if a CPU is in no NUMA node.

    Cores come from the sibling lists, since core ids have gaps and repeat across sockets.
    """
    online = parse_list(files[f"{_CPU}/online"])
    numa_nodes = {
        number: parse_list(files[f"{_NODE}{number}/cpulist"]) for number in files.numbers(rf"{_NODE}(\d+)/cpulist")
    } or {0: online}
    if stray := online - union(numa_nodes.values()):
        raise NotRun(f"has {named(stray)} in no NUMA node, so its topology cannot be told")
    siblings = {parse_list(files[f"{_CPU}/cpu{cpu}/topology/thread_siblings_list"]) & online for cpu in online}
    cores = (
        Core(
            cpus,
            numa_node=next(number for number, own in numa_nodes.items() if min(cpus) in own),
            socket=int(files[f"{_CPU}/cpu{min(cpus)}/topology/physical_package_id"]),
        )
        for cpus in sorted(siblings, key=min)
    )
    with_memory = parse_list(files.get(_HAS_MEMORY) or "") or frozenset(numa_nodes)
    numbers = tuple(sorted(numa_nodes))
    caches = {parse_list(files.get(f"{_CPU}/cpu{cpu}/cache/index3/shared_cpu_list") or "") & online for cpu in online}
    distances = {
        (source, target): int(distance)
        for source in numbers
        for target, distance in zip(numbers, (files.get(f"{_NODE}{source}/distance") or "").split(), strict=False)
    }
    l3_caches = tuple(sorted(filter(None, caches), key=min))
    return Topology(tuple(cores), numbers, frozenset(numa_nodes) - with_memory, l3_caches, distances)


def offline_cpus_of(files: NodeFiles) -> frozenset[int]:
    """Return the CPUs that are present but not online. The kernel's `offline` also lists those not plugged in."""
    return parse_list(files[f"{_CPU}/present"]) - parse_list(files[f"{_CPU}/online"])


def memory_nodes_of(files: NodeFiles) -> frozenset[int]:
    return parse_list(files.get(_HAS_MEMORY) or "0")
