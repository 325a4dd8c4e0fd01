"""The tables under the Thens about a node's configuration."""

import re
from collections.abc import Collection, Iterable, Mapping

from support.errors import BadInput
from support.quantities import quantity
from support.step_data import Table
from support.subjects.pools.matchers import Pages
from support.userfile import suggestion

Rows = Iterable[Mapping[str, str]]
SETTINGS = Table(required=("setting", "value"))
ARGUMENTS = Table(required=("argument",))
HUGE_PAGES = Table(required=("size", "pages"), optional=("NUMA node",))
LABELS = Table(required=("label", "value"))
VERSIONS = Table(required=("component", "version"))
HARDWARE = Table(required=("property", "value"))
COMPONENTS = ("kubelet", "runtime", "kernel", "os")
PROPERTIES = ("online CPUs", "sockets", "NUMA nodes", "cores", "threads per core")


def pairs_in(rows: Rows, columns: Table, known: Collection[str] | None = None) -> dict[str, str]:
    """Return the second column by the first. Raises BadInput for a key that is empty, repeated or not `known`."""
    first, second = columns.required
    found: dict[str, str] = {}
    for row in rows:
        key = row[first]
        if not key or key in found:
            raise BadInput(f"the {first} {key} is given twice" if key else f"a row has no {first}")
        if known is not None and key not in known:
            raise BadInput(f"there is no {first} {key!r}{suggestion(key, known) or '; there are ' + ', '.join(known)}")
        found[key] = row[second]
    return found


def arguments_in(rows: Rows) -> list[str]:
    return [word for row in rows for word in re.findall(r'(?:[^\s"]|"[^"]*")+', row["argument"])]


def pages_in(rows: Rows) -> list[Pages]:
    return [_pages(dict(row.items())) for row in rows]


def _pages(row: Mapping[str, str]) -> Pages:
    size, count, where = row["size"], re.fullmatch(r"(at least )?(\d+)", row["pages"]), row.get("NUMA node") or "all"
    if not re.fullmatch(r"[1-9]\d*[KMG]i", size) or int(quantity(size)).bit_count() != 1:
        raise BadInput(f"{size!r} is not the size of a huge page, such as 2Mi or 1Gi")
    if not count:
        raise BadInput(f"{row['pages']!r} is not a number of pages, such as 512 or at least 512")
    if not re.fullmatch(r"\d+|each|all", where):
        raise BadInput(f"{where!r} is not a NUMA node: write its number, each or all")
    return Pages(size, int(count[2]), bool(count[1]), int(where) if where.isdecimal() else where)
