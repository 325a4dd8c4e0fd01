"""How the environments of two runs differ: versions, images, inputs, nodes and kubelet settings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from support.report.grouping import natural
from support.report.model import NodeRecord, Provenance, Report
from support.report.pairing import Pair
from support.report.text import label


@dataclass(frozen=True)
class Difference:
    """One value that differs between two runs. A side is None if that run lacks the value."""

    topic: str
    name: str
    old: str | None
    new: str | None


def differences(old: Report, new: Report, pairs: list[Pair]) -> dict[Difference, list[str]]:
    """Return each distinct difference, with the nodes or scenarios that have it."""
    overall = [
        *_differ("Cluster", _address(old), _address(new)),
        *_differ("Versions", old.versions, new.versions),
        *_differ("Images", old.images, new.images),
        *(_of_inputs(old.provenance, new.provenance) if old.provenance and new.provenance else ()),
    ]
    of_nodes = _gather(_of_nodes(old, new, pairs))
    of_scenarios = _gather(_of_scenarios(pairs, explained=of_nodes.keys()))
    return {difference: list[str]() for difference in overall} | of_nodes | of_scenarios


def _address(report: Report) -> dict[str, str]:
    return {"context": report.context, "server": report.server}


def _of_inputs(old: Provenance, new: Provenance) -> Iterator[Difference]:
    settings = _differ("Settings", old.defaults | old.settings, new.defaults | new.settings)
    yield from (each for each in settings if each.name != "reports")
    yield from _differ("Selection", old.selection, new.selection)
    digests = ({path: digest[:12] for path, digest in side.files.items()} for side in (old, new))
    yield from (each for each in _differ("Files", *digests) if each.old and each.new)


def _differ(topic: str, old: dict[str, str], new: dict[str, str]) -> list[Difference]:
    names = sorted(name for name in old | new if old.get(name) != new.get(name))
    return [Difference(topic, name, old.get(name), new.get(name)) for name in names]


def _gather(found: Iterable[tuple[Difference, str]]) -> dict[Difference, list[str]]:
    places = defaultdict(set)
    for difference, place in found:
        places[difference].add(place)
    return {difference: sorted(where, key=natural) for difference, where in places.items()}


def _of_nodes(old: Report, new: Report, pairs: list[Pair]) -> Iterator[tuple[Difference, str]]:
    for before, after in _node_pairs(old, new, pairs):
        place = before.name if before.name == after.name else f"{before.name} -> {after.name}"
        found = [
            *_differ("Node versions", before.versions, after.versions),
            *_differ("Hardware", before.hardware, after.hardware),
            *_differ("Kubelet settings", before.kubelet, after.kubelet),
        ]
        yield from ((difference, place) for difference in found)


def _node_pairs(old: Report, new: Report, pairs: list[Pair]) -> list[tuple[NodeRecord, NodeRecord]]:
    """Return the old and new nodes to compare.

    Nodes pair up by name. A node that only one run used pairs with the node that ran its scenarios in the other run.
    """
    before = {node.name: node for node in old.nodes}
    after = {node.name: node for node in new.nodes}
    both = before.keys() & after.keys()
    moves = {(pair.old.node or "", pair.new.node or "") for pair in pairs if pair.old and pair.new}
    names = {(name, name) for name in both} | {move for move in moves if not both.issuperset(move)}
    return [(before[was], after[now]) for was, now in sorted(names) if was in before and now in after]


def _of_scenarios(pairs: list[Pair], explained: Iterable[Difference]) -> Iterator[tuple[Difference, str]]:
    """Yield the differences in kubelet settings during each scenario, except those that a node's own settings share."""
    known = {(it.name, it.old, it.new) for it in explained if it.topic == "Kubelet settings"}
    for pair in pairs:
        if pair.old and pair.new and pair.old.kubelet and pair.new.kubelet:
            for it in _differ("Kubelet settings during scenarios", pair.old.kubelet, pair.new.kubelet):
                if (it.name, it.old, it.new) not in known:
                    yield it, label(pair.scenario) or pair.scenario.name
