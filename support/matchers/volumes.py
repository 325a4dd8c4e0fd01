"""Where a volume is, and what became of its claim and its pods."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from support.cluster.kinds import Object, annotations_of, name_of
from support.cluster.pods import describe, statuses_of
from support.matchers.base import Expectation
from support.matchers.pods import pod_that
from support.scheduling.placement import node_of, refusal_of
from support.volumes.topology import Reach, Topology, listed, named_labels

# The scheduler's words for a delayed claim, for a bound one, and for a bound one in older releases.
CONFLICT = re.compile(
    "didn't find available persistent volumes to bind"
    "|didn't match PersistentVolume's node affinity"
    "|volume node affinity conflict"
)
SELECTED_NODE = "volume.kubernetes.io/selected-node"


def has_a_volume(claim: Object) -> bool:
    return bool(claim["status"].get("phase") == "Bound")


def _claim_state(claim: Object) -> str:
    return f"claim {name_of(claim)} is {claim['status'].get('phase')}"


def is_bound(story: Callable[[], list[str]]) -> Expectation[Object]:
    """`story` fetches the claim's events, which only a mismatch needs."""
    return Expectation(
        "a claim that is bound to a volume",
        lambda claim: [] if has_a_volume(claim) else [_claim_state(claim)],
        picture=lambda _: "\n".join(f"  {line}" for line in story() or ["It has no events."]),
    )


def awaits_a_consumer() -> Expectation[Object]:
    def complaints(claim: Object) -> Iterator[str]:
        if claim["status"].get("phase") != "Pending":
            yield _claim_state(claim)
        if node := annotations_of(claim).get(SELECTED_NODE):
            yield f"the scheduler has asked for a volume on {node} for claim {name_of(claim)}"

    return Expectation("a claim that is Pending, with no node selected", complaints)


def are_no_volumes() -> Expectation[list[Object]]:
    return Expectation(
        "no volume of the scenario's class",
        lambda volumes: [f"volume {name_of(each)} is {each['status'].get('phase')}" for each in volumes],
    )


def is_kept_out_by_its_volume() -> Expectation[Object]:
    return pod_that("is unschedulable because of its volume", lambda pod: bool(CONFLICT.search(refusal_of(pod) or "")))


def has_read(note: str) -> Expectation[Object]:
    def complaints(pod: Object) -> Iterator[str]:
        if pod["status"].get("phase") != "Succeeded":
            yield describe(pod)
        elif (read := statuses_of(pod)["app"]["state"]["terminated"].get("message", "").strip()) != note:
            yield f"pod {name_of(pod)} on {node_of(pod)} read {read!r}"

    return Expectation(f"a pod that has read {note!r} from its volume", complaints)


def ran_in(topologies: Sequence[Topology], nodes: Mapping[Topology, list[str]]) -> Expectation[Object]:
    def complaints(pod: Object) -> Iterator[str]:
        homes = [topology for topology, names in nodes.items() if node_of(pod) in names]
        if set(homes).isdisjoint(topologies):
            yield f"pod {name_of(pod)} is on {node_of(pod)}, in {listed(homes)} of the scenario's"

    return Expectation(f"a pod on a node in one of {listed(topologies)}", complaints)


def _reaches(found: Reach) -> str:
    return f"volume {name_of(found.volume)} can be used from {listed(found.topologies)}"


def lies_within(allowed: Sequence[Topology]) -> Expectation[Reach]:
    labels = {label for topology in allowed for label in topology.labels}
    keys = {key for key, _ in labels}

    def complaints(found: Reach) -> Iterator[str]:
        if not found.topologies:
            yield "its affinity admits no node"
        if outside := found.topologies - set(allowed):
            yield f"the class does not allow {listed(outside)}"
        for key, value in sorted(named_labels(found.volume) - labels):
            if key in keys:
                yield f"its affinity names {key}={value}"

    return Expectation(f"a volume whose node affinity lies within {listed(allowed)}", complaints, _reaches)


def is_in(topology: Topology, most: int) -> Expectation[Reach]:
    def complaints(found: Reach) -> Iterator[str]:
        if topology not in found.topologies:
            yield "its pod was steered elsewhere"
        if len(found.topologies) > most:
            yield f"that is {len(found.topologies)} topologies, and topologies_per_volume is {most}"

    return Expectation(f"a volume in {topology}", complaints, _reaches)
