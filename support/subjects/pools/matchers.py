"""Matchers for a node's own configuration. Each names every item that it has examined."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from support.errors import SuiteError
from support.matchers.base import Expectation, Finding
from support.quantities import quantity
from support.report.text import plural, size
from support.subjects.pools import kernel_arguments
from support.subjects.pools.configuration import NodeConfiguration
from support.subjects.pools.kubelet_values import NOT_SET, is_same, setting_of, why_unknown, written

Node = NodeConfiguration
ANY = "(any)"


def _node_with(
    what: str, kind: str, items: Iterable[str], complaints: Callable[[Node], Iterable[str]]
) -> Expectation[Node]:
    names = list(items)
    return Expectation(
        f"a node with {what}",
        lambda node: [Finding(kind, f"{node.name} {each}", node.name) for each in complaints(node)],
        examined=lambda node: [f"{name} on {node.name}" for name in names],
    )


def has_kubelet_settings(wanted: Mapping[str, str]) -> Expectation[Node]:
    def complaints(node: Node) -> Iterator[str]:
        for path, text in wanted.items():
            value = setting_of(node.kubelet, path)
            if value is None and (hint := why_unknown(path)) is not None:  # Or a slip would pass as not set.
                raise SuiteError(f"a kubelet has no setting {path}{hint}")
            if not is_same(path, text, value):
                yield f"has {path} {written(value)}, not {text}"

    return _node_with("these kubelet settings", "wrong-setting", wanted, complaints)


def has_values(what: str, of: Callable[[Node], Mapping[str, str]], wanted: Mapping[str, str]) -> Expectation[Node]:
    """Match a node whose labels, versions or the like have these values. `what` names one of them."""

    def complaints(node: Node) -> Iterator[str]:
        for key, text in wanted.items():
            found = of(node).get(key)
            if found is None and text != NOT_SET:
                yield f"lacks the {what} {key}"
            elif found is not None and text not in (found, ANY):
                yield f"has the {what} {key}={found}" + ("" if text == NOT_SET else f", not {text}")

    return _node_with(f"these {what}s", f"wrong-{what}", wanted, complaints)


def has_kernel_arguments(wanted: Sequence[str], no_others: bool = False) -> Expectation[Node]:
    """Match a node on which these arguments are in force. One without a value may have any, unless `no_others`."""
    words = list(map(kernel_arguments.normal, wanted))

    def complaints(node: Node) -> Iterator[str]:
        found = kernel_arguments.in_force(node.kernel_arguments)
        for word in words:
            namesakes = [each for each in found if kernel_arguments.name_of(each) == kernel_arguments.name_of(word)]
            if not namesakes:
                yield f"lacks the kernel argument {word}"
            elif word not in namesakes and (no_others or "=" in word):
                yield f"has the kernel argument {' '.join(namesakes)}, not {word}"
        named = set(map(kernel_arguments.name_of, (word for word in words if word not in found)))
        for word in kernel_arguments.shareable(found) if no_others else ():
            if word not in words and kernel_arguments.name_of(word) not in named:
                yield f"also has the kernel argument {word}"

    return _node_with(f"these kernel arguments{' and no others' * no_others}", "wrong-argument", words, complaints)


@dataclass(frozen=True)
class Pages:
    """A number of huge pages of one size."""

    size: str
    count: int
    at_least: bool = False
    numa_node: int | str = "all"  # A number, `each` or `all`.

    def __str__(self) -> str:
        where = {"all": "in all", "each": "on each NUMA node"}.get(
            str(self.numa_node), f"on NUMA node {self.numa_node}"
        )
        return f"{'at least ' * self.at_least}{plural(self.count, 'huge page')} of {self.size} {where}"


def has_huge_pages(wanted: Sequence[Pages]) -> Expectation[Node]:
    """Match a node whose kernel has these huge pages, and whose kubelet advertises all of that size."""

    def complaints(node: Node) -> Iterator[str]:
        pools = {quantity(name): counts for name, counts in node.huge_pages.items()}
        for pages in wanted:
            for where, count in _counts(node, pools.get(quantity(pages.size), {}), pages.numa_node).items():
                if count < pages.count or (count > pages.count and not pages.at_least):
                    asked = f"{'at least ' * pages.at_least}{pages.count}"
                    yield f"has {Pages(pages.size, count, numa_node=where)}, not {asked}"
        for name, counts in node.huge_pages.items():
            has, advertised = quantity(name) * sum(counts.values()), quantity(node.capacity.get(f"hugepages-{name}", 0))
            if has != advertised and any(quantity(each.size) == quantity(name) for each in wanted):
                yield f"has {size(int(has))} of hugepages-{name}, and its kubelet advertises {size(int(advertised))}"

    return _node_with("these huge pages", "wrong-huge-pages", map(str, wanted), complaints)


def _counts(node: Node, pool: Mapping[int, int], numa_node: int | str) -> dict[int | str, int]:
    if numa_node == "all":
        return {"all": sum(pool.values())}
    asked = node.topology.cpus_by_numa_node if isinstance(numa_node, str) else [numa_node]
    return {each: pool.get(each, 0) for each in asked}
