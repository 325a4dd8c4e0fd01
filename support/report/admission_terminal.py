"""Prints how many copies fit, and why a pod does not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal

from support.cpu.cpulist import format_list
from support.kubelet.model.prediction import ADMITTED, UNKNOWN
from support.kubelet.model.verdicts import amount_text, numa_text, quantity_text
from support.report.admission_view import Explanation, Fits, Holding, NodeFit, NumaRoom, Refusal
from support.report.console import heading, say
from support.report.grouping import group_by
from support.report.text import some_names
from support.report.view_tables import ViewTable
from support.report.view_terminal import print_table, wrapped

MOST_PODS = 10


def copies_text(count: int) -> str:
    return f"{count} {'copy' if count == 1 else 'copies'}"


def _amounts(amounts: Mapping[str, float | int]) -> str:
    return ", ".join(amount_text(name, Decimal(str(amount))) for name, amount in amounts.items())


def print_fits(fits: Fits) -> None:
    """Print the nodes with the fewest copies first, and those with the same answer together."""
    wrapped(f"One copy of {some_names(fits.workloads)} requests {_amounts(fits.requests) or 'nothing'}", 0)
    nodes = sorted(fits.nodes, key=lambda node: -1 if node.copies is None else node.copies)
    for (count, *lines), alike in group_by(nodes, lambda node: tuple(_lines_of(node))).items():
        names = [node.name for node in alike]
        heading(f"{some_names(names, 4)}: {count}{' each' * (len(names) > 1 and count != UNKNOWN)}")
        for line in lines:
            wrapped(line, 1)
    if fits.nodes[1:]:
        unsure = any(node.reason == UNKNOWN for node in fits.nodes)
        total = copies_text(sum(node.copies or 0 for node in fits.nodes))
        heading(f"{'At least ' * unsure}{total} on {len(fits.nodes)} nodes")


def _lines_of(node: NodeFit) -> Iterator[str]:
    if node.copies is None:
        yield from (UNKNOWN, _sentence(node.detail))
    elif node.reason == UNKNOWN:
        yield from (f"at least {copies_text(node.copies)}", f"The next is unknown: {node.detail}")
    else:
        yield from (copies_text(node.copies), f"{node.reason} stops the next: {node.detail}")
    if node.scheduler_sends_next:
        yield "The scheduler sees room for that pod, so it would send it, and the kubelet would reject it"
    if node.stranded:
        yield f"Stranded: {_amounts(node.stranded)}"
    if free := [
        f"{name} {', '.join(quantity_text(name, each.free[name]) for each in node.numa_nodes)}"
        for name in (node.numa_nodes[0].free if node.stranded and node.numa_nodes[1:] else ())
    ]:
        yield f"Free on each NUMA node: {'; '.join(free)}"
    yield from map(_sentence, node.notes)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def print_refusal(refusal: Refusal) -> None:
    say(f"{refusal.pod}: {refusal.reason}", "bold")
    if refusal.message:
        wrapped(refusal.message, 1, "dim")
    for group in group_by(refusal.nodes, lambda each: each.model_dump_json(exclude={"node"})).values():
        _print_explanation(group[0], some_names([each.node for each in group], 4))


def _print_explanation(found: Explanation, nodes: str) -> None:
    outcomes = {ADMITTED: "it would be admitted", UNKNOWN: "the outcome is unknown"}
    heading(f"On {nodes} as it is now, {outcomes.get(found.reason, f'it meets {found.reason}')}")
    if found.detail:
        wrapped(_sentence(found.detail), 1)
    if found.room:
        where = some_names([f"{name} on NUMA node {number}" for name, number in found.room.items()])
        wrapped(f"The sums leave room for {where}, but the kubelet does not choose that", 1)
    if found.kubelet:
        wrapped(", ".join(f"{name}: {value}" for name, value in found.kubelet.items()), 1, "dim")
    if found.numa_nodes:
        print_table(_numa_table(found.numa_nodes))
    if found.in_the_way:
        print_table(_holders_table(found.in_the_way))
    changes = [each.text for each in found.changes]
    sections = {
        f"{'Either' if changes[1:] else 'This'} change would have it admitted": changes,
        "The node has changed since": found.changed_since,
        "Notes": found.notes,
    }
    for title, lines in sections.items():
        if lines:
            heading(title)
        for line in lines:
            wrapped(_sentence(line), 1)


def _numa_table(numa_nodes: list[NumaRoom]) -> ViewTable:
    columns = {"NUMA node": [str(each.number) for each in numa_nodes]}
    for name in numa_nodes[0].free:
        pairs = ((each.free[name], each.allocatable[name]) for each in numa_nodes)
        columns[name] = [" of ".join(quantity_text(name, amount) for amount in pair) for pair in pairs]
    if numa_nodes[0].free_cores is not None:
        columns["whole cores"] = [str(each.free_cores) for each in numa_nodes]
    if any(each.memory_group for each in numa_nodes):
        columns["memory group"] = [format_list(each.memory_group) for each in numa_nodes]
    return ViewTable("What is free", list(columns), list(map(list, zip(*columns.values(), strict=True))), 0)


def _holders_table(holdings: list[Holding]) -> ViewTable:
    by_pod: dict[str, dict[str, dict[str, float | int]]] = defaultdict(lambda: defaultdict(dict))
    for each in holdings:
        by_pod[each.pod][numa_text(each.numa_nodes) if each.numa_nodes else "the node"][each.resource] = each.amount
    pods = list(by_pod)
    rows = [[pod, where, _amounts(amounts)] for pod in pods[:MOST_PODS] for where, amounts in by_pod[pod].items()]
    return ViewTable("Who is in the way", ["pod", "on", "has"], rows, len(pods[MOST_PODS:]))
