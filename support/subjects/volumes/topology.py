"""Topologies, and the nodes that a volume's affinity admits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from support.kube.kinds import Object, labels_of, name_of
from support.kube.selectors import unmet_terms


@dataclass(frozen=True, order=True)
class VolumeTopology:
    """One value for each of a driver's topology keys."""

    labels: tuple[tuple[str, str], ...]

    def __str__(self) -> str:
        return ",".join(f"{key}={value}" for key, value in self.labels)

    def term(self) -> Object:
        """Return this topology as an entry of a storage class's allowedTopologies."""
        return {"matchLabelExpressions": [{"key": key, "values": [value]} for key, value in self.labels]}


def topology_of(node: Object, keys: Sequence[str]) -> VolumeTopology | None:
    """Return the node's topology, or None if it lacks a label for one of the keys."""
    labels = labels_of(node)
    return VolumeTopology(tuple((key, labels[key]) for key in sorted(keys))) if labels.keys() >= set(keys) else None


def by_topology(nodes: Iterable[Object], keys: Sequence[str]) -> dict[VolumeTopology, list[str]]:
    """Return the names of the nodes in each topology. Both the topologies and the names are sorted."""
    found: dict[VolumeTopology, list[str]] = {}
    for node in sorted(nodes, key=name_of):
        if topology := topology_of(node, keys):
            found.setdefault(topology, []).append(name_of(node))
    return dict(sorted(found.items()))


def listed(topologies: Iterable[VolumeTopology]) -> str:
    return " and ".join(map(str, sorted(topologies))) or "no topology"


def _terms(volume: Object) -> list[Object]:
    terms: list[Object] = volume["spec"].get("nodeAffinity", {}).get("required", {}).get("nodeSelectorTerms", [])
    return terms


def admits(volume: Object, node: Object) -> bool:
    """Return whether the volume's node affinity admits the node. No affinity admits all; an empty term, none."""
    return not unmet_terms(_terms(volume), node)


def named_labels(volume: Object) -> set[tuple[str, str]]:
    """Return the (key, value) pairs that the volume's affinity asks for, whether or not any node has them."""
    requirements = (each for term in _terms(volume) for each in term.get("matchExpressions", []))
    return {(each["key"], value) for each in requirements if each["operator"] == "In" for value in each["values"]}


@dataclass(frozen=True)
class AccessibleTopology:
    """The topologies, in the whole cluster, from which a volume can be used."""

    volume: Object
    topologies: frozenset[VolumeTopology]

    @classmethod
    def of(cls, volume: Object, nodes: Iterable[Object], keys: Sequence[str]) -> "AccessibleTopology":
        return cls(volume, frozenset(by_topology((node for node in nodes if admits(volume, node)), keys)))
