"""A node's huge pages, as its kernel has them and as its kubelet advertises them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from support.errors import BadInput
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Remarks, Rows, node_with
from support.facts.processors import Counts
from support.facts.sightings import seen
from support.facts.values import ANY, AT_LEAST, NOT_SET, Wanted
from support.matchers.base import Expectation
from support.quantities import quantity
from support.report.text import size
from support.step_data import Table

COLUMNS = Table(required=("size", "pages"), optional=("NUMA node",))


@dataclass(frozen=True)
class _Pages:
    size: str
    count: Wanted
    numa_node: int | str  # A number, `each` or `all`.


def _pages(row: Mapping[str, str]) -> _Pages:
    page, where = row["size"], row.get("NUMA node") or "all"
    if not re.fullmatch(r"[1-9]\d*[KMG]i", page) or int(quantity(page)).bit_count() != 1:
        raise BadInput(f"{page!r} is not the size of a huge page, such as 2Mi or 1Gi")
    if not re.fullmatch(r"\d+|each|all", where):
        raise BadInput(f"{where!r} is not a NUMA node: write its number, each or all")
    count = {NOT_SET: "0", ANY: f"{AT_LEAST} 1"}.get(row["pages"], row["pages"])
    return _Pages(page, Wanted.of(count, Counts(), "the number of pages"), int(where) if where.isdecimal() else where)


def _where(numa_node: int | str) -> str:
    return {"all": "in all", "each": "on each NUMA node"}.get(str(numa_node), f"on NUMA node {numa_node}")


def _told(count: object, page: str, numa_node: int | str) -> str:
    return f"{count} huge page{'s' * (str(count).split()[-1] != '1')} of {page} {_where(numa_node)}"


def has_huge_pages(rows: Rows) -> Expectation[NodeConfiguration]:
    """Match a node whose kernel has these huge pages, and whose kubelet advertises all of that size."""
    wanted = [_pages(dict(row.items())) for row in rows]

    def complaints(node: NodeConfiguration) -> Remarks:
        pools = {quantity(name): counts for name, counts in node.huge_pages.items()}
        for pages in wanted:
            for where, count in _counts(node, pools.get(quantity(pages.size), {}), pages.numa_node).items():
                yield (observed := seen(f"huge pages of {pages.size} {_where(where)}", str(count), pages.count))
                if observed.wrong:
                    yield f"has {_told(count, pages.size, where)}, not {pages.count}"
        for name, counts in node.huge_pages.items():
            has, advertised = quantity(name) * sum(counts.values()), quantity(node.capacity.get(f"hugepages-{name}", 0))
            if has != advertised and any(quantity(each.size) == quantity(name) for each in wanted):
                yield f"has {size(int(has))} of hugepages-{name}, and its kubelet advertises {size(int(advertised))}"

    items = (_told(each.count, each.size, each.numa_node) for each in wanted)
    return node_with("these huge pages", "wrong-huge-pages", items, complaints)


def _counts(node: NodeConfiguration, pool: Mapping[int, int], numa_node: int | str) -> dict[int | str, int]:
    if numa_node == "all":
        return {"all": sum(pool.values())}
    asked = node.topology.cpus_by_numa_node if isinstance(numa_node, str) else [numa_node]
    return {each: pool.get(each, 0) for each in asked}


def _rows(node: NodeConfiguration) -> list[tuple[str, str, str]]:
    return [
        (page, str(count), str(numa_node))
        for page, counts in node.huge_pages.items()
        for numa_node, count in counts.items()
    ]


HUGE_PAGES = Fact("Huge pages", "these huge pages", COLUMNS, has_huge_pages, _rows)
