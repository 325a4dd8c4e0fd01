"""Matchers for a volume's topology, and for the state of its claim and its pods."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from support.cluster.pods import describe
from support.kube.kinds import Object, annotations_of, name_of, statuses_of
from support.matchers.base import Expectation, Finding
from support.subjects.volumes.topology import AccessibleTopology, VolumeTopology, listed, named_labels
from support.workloads.matchers import pod_that
from support.workloads.placement import node_of, refusal_of

# The scheduler's messages for a volume conflict: with a delayed claim, a bound one, and a bound one in older releases.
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


def _claim_name(claim: Object) -> list[str]:
    return [f"claim {name_of(claim)}"]


def _pod_name(pod: Object) -> list[str]:
    return [f"pod {name_of(pod)}"]


def _volume_name(found: AccessibleTopology) -> list[str]:
    return [f"volume {name_of(found.volume)}"]


def is_bound(story: Callable[[], list[str]]) -> Expectation[Object]:
    """Match a claim that is bound. `story` fetches the claim's events, and is called only on a mismatch."""
    return Expectation(
        "a claim that is bound to a volume",
        lambda claim: [] if has_a_volume(claim) else [Finding("claim-unbound", _claim_state(claim))],
        picture=lambda _: "\n".join(f"  {line}" for line in story() or ["It has no events."]),
        examined=_claim_name,
    )


def awaits_a_consumer() -> Expectation[Object]:
    def complaints(claim: Object) -> Iterator[Finding]:
        if claim["status"].get("phase") != "Pending":
            yield Finding("claim-not-pending", _claim_state(claim))
        if node := annotations_of(claim).get(SELECTED_NODE):
            text = f"the scheduler has asked for a volume on {node} for claim {name_of(claim)}"
            yield Finding("node-selected", text, node)

    return Expectation("a claim that is Pending, with no node selected", complaints, examined=_claim_name)


def put_binding_off() -> Expectation[list[str]]:
    """Match a claim's events once they show that it waits for its first pod."""

    def complaints(events: list[str]) -> Iterator[Finding]:
        if not any(event.startswith("WaitForFirstConsumer") for event in events):
            yield Finding("binding-not-delayed", f"its events are: {'; '.join(events) or 'none'}")

    return Expectation("a claim with the event WaitForFirstConsumer", complaints)


def are_no_volumes() -> Expectation[list[Object]]:
    """Match an empty list of volumes. The caller must first make sure that the provisioner has had time to act."""

    def complaints(volumes: list[Object]) -> Iterator[Finding]:
        for each in volumes:
            yield Finding("volume-exists", f"volume {name_of(each)} is {each['status'].get('phase')}")

    return Expectation("no volume of the scenario's class", complaints, examined=lambda _: ["the storage class"])


def is_kept_out_by_its_volume() -> Expectation[Object]:
    return pod_that("is unschedulable because of its volume", lambda pod: bool(CONFLICT.search(refusal_of(pod) or "")))


def has_read(note: str) -> Expectation[Object]:
    def complaints(pod: Object) -> Iterator[Finding]:
        if pod["status"].get("phase") != "Succeeded":
            yield Finding("pod-not-succeeded", describe(pod), node_of(pod))
        elif (read := statuses_of(pod)["app"]["state"]["terminated"].get("message", "").strip()) != note:
            yield Finding("wrong-data", f"pod {name_of(pod)} on {node_of(pod)} read {read!r}", node_of(pod))

    return Expectation(f"a pod that has read {note!r} from its volume", complaints, examined=_pod_name)


def ran_in(topologies: Sequence[VolumeTopology], nodes: Mapping[VolumeTopology, list[str]]) -> Expectation[Object]:
    def complaints(pod: Object) -> Iterator[Finding]:
        homes = [topology for topology, names in nodes.items() if node_of(pod) in names]
        if set(homes).isdisjoint(topologies):
            text = f"pod {name_of(pod)} is on {node_of(pod)}, in {listed(homes)} of the scenario's"
            yield Finding("pod-in-wrong-topology", text, node_of(pod))

    return Expectation(f"a pod on a node in one of {listed(topologies)}", complaints, examined=_pod_name)


def _reaches(found: AccessibleTopology) -> str:
    return f"volume {name_of(found.volume)} can be used from {listed(found.topologies)}"


def lies_within(allowed: Sequence[VolumeTopology]) -> Expectation[AccessibleTopology]:
    labels = {label for topology in allowed for label in topology.labels}
    keys = {key for key, _ in labels}

    def complaints(found: AccessibleTopology) -> Iterator[Finding]:
        if not found.topologies:
            yield Finding("volume-unreachable", "its affinity admits no node")
        if outside := found.topologies - set(allowed):
            yield Finding("topology-not-allowed", f"the class does not allow {listed(outside)}")
        for key, value in sorted(named_labels(found.volume) - labels):
            if key in keys:
                yield Finding("affinity-not-allowed", f"its affinity names {key}={value}")

    return Expectation(
        f"a volume whose node affinity lies within {listed(allowed)}", complaints, _reaches, examined=_volume_name
    )


def is_in(topology: VolumeTopology, most: int) -> Expectation[AccessibleTopology]:
    def complaints(found: AccessibleTopology) -> Iterator[Finding]:
        if topology not in found.topologies:
            yield Finding("volume-in-wrong-topology", "its pod was steered elsewhere")
        if len(found.topologies) > most:
            text = f"that is {len(found.topologies)} topologies, and topologies_per_volume is {most}"
            yield Finding("too-many-topologies", text)

    return Expectation(f"a volume in {topology}", complaints, _reaches, examined=_volume_name)
