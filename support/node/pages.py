"""On which NUMA nodes guaranteed containers have their pages."""

import re
from collections import Counter
from dataclasses import dataclass

from support.node.files import NodeFiles
from support.node.probe import SCRIPTS, Probe

# The runtime touches a few pages before it confines a container. More than both of these is the container's doing.
STRAY_BYTES, STRAY_SHARE = 512 * 1024, 0.01


@dataclass
class Pages:
    """A container's bytes on each NUMA node. None where the kernel does not tell."""

    resident: Counter[int] | None = None  # Anonymous and shared memory. The page cache may be anybody's.
    huge: Counter[int] | None = None


def pages_in(files: NodeFiles) -> dict[str, Pages]:
    """Return the pages for each word in the name of a cgroup. One word is the container's id."""
    page = int(re.findall(r"\d+", files["page"])[0]) * 1024
    found: dict[str, Pages] = {}
    for path in files.paths:
        if not path.endswith(".numa_stat") or "conmon" in path:
            continue
        *_, cgroup, name = path.split("/")
        text = files[path]
        unit = page if text.startswith("hierarchical_anon") else 1  # cgroup v1 counts pages.
        amounts: Counter[int] = Counter()
        for numa_node, amount in re.findall(r"N(\d+)=(\d+)", text):
            amounts[int(numa_node)] += int(amount) * unit
        for word in set(re.split("[-:.]", cgroup)):
            pages = found.setdefault(word, Pages())
            if name == "memory.numa_stat":
                pages.resident = amounts
            else:
                pages.huge = (pages.huge or Counter()) + amounts
    return found


def elsewhere(amounts: Counter[int], home: frozenset[int]) -> int:
    return sum(amount for numa_node, amount in amounts.items() if numa_node not in home)


def remote_resident(resident: Counter[int], home: frozenset[int]) -> int:
    """Return the resident bytes outside `home`, or 0 if they are too few to be the container's own doing."""
    remote = elsewhere(resident, home)
    return remote if remote > max(STRAY_BYTES, STRAY_SHARE * resident.total()) else 0


PAGES = Probe(SCRIPTS / "pages.sh", pages_in)
