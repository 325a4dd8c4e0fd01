"""A NodeResourceTopology as plain values."""

from collections.abc import Iterable
from dataclasses import dataclass

import xxhash

from support.cluster.pods import has_ended
from support.kube.kinds import Object, name_of
from support.quantities import quantity

FINGERPRINT = "nodeTopologyPodsFingerprint"


@dataclass(frozen=True)
class Figures:
    """The amounts of one resource in one zone."""

    capacity: int
    allocatable: int
    available: int


@dataclass(frozen=True)
class Zone:
    """One zone of a NodeResourceTopology, which describes a NUMA node."""

    name: str
    kind: str
    costs: dict[str, int]
    resources: dict[str, Figures]


@dataclass(frozen=True)
class ResourceTopology:
    """A node's parsed NodeResourceTopology."""

    node: str
    attributes: dict[str, str]
    zones: dict[str, Zone]

    @property
    def fingerprint(self) -> str | None:
        """The pods fingerprint, or None unless it covers all pods. Some updaters skip pods with nothing exclusive."""
        covers_all = self.attributes.get(f"{FINGERPRINT}Method", "all") == "all"
        return self.attributes.get(FINGERPRINT) if covers_all else None


def zone_name(numa_node: int) -> str:
    return f"node-{numa_node}"


def resource_topology(obj: Object) -> ResourceTopology:
    zones = (
        Zone(
            zone["name"],
            zone["type"],
            {cost["name"]: cost["value"] for cost in zone.get("costs") or []},
            {
                each["name"]: Figures(*(int(quantity(each[key])) for key in ("capacity", "allocatable", "available")))
                for each in zone.get("resources") or []
            },
        )
        for zone in obj.get("zones") or []
    )
    attributes = {each["name"]: each["value"] for each in obj.get("attributes") or []}
    return ResourceTopology(name_of(obj), attributes, {zone.name: zone for zone in zones})


def fingerprint(pods: Iterable[tuple[str, str]]) -> str:
    """Return version 1 of the pods fingerprint for these (namespace, name) pairs."""
    hashes = sorted(
        xxhash.xxh64_intdigest(name.encode(), seed=xxhash.xxh64_intdigest(namespace.encode()))
        for namespace, name in pods
    )
    return "pfp0v001" + xxhash.xxh64_hexdigest(b"".join(each.to_bytes(8, "little") for each in hashes))


def fingerprints_of(pods: list[Object]) -> set[str]:
    """Return the fingerprints with and without the pods that have ended. Only a kubelet before 1.34 lists those."""
    sets = (pods, [pod for pod in pods if not has_ended(pod)])
    return {fingerprint((pod["metadata"]["namespace"], name_of(pod)) for pod in each) for each in sets}
