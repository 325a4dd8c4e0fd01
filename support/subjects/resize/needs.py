"""What a resize needs of the cluster and of a node."""

from dataclasses import dataclass

from support.cluster.permissions import permit
from support.cpu.amounts import Amount
from support.engine.needs import Condition, Need, Permission
from support.kube.kinds import Object
from support.workloads.request import COMPARES_WITH_BEFORE, PodRequest

GATE = "InPlacePodVerticalScaling"
RESIZE = permit("", "pods pods/resize", "patch")  # Before 1.32 a resize is a patch of the pod itself.
RESIZES = Condition(
    f"has a kubelet without {GATE}",
    lambda candidate: candidate.target.kubelet.gates.get(GATE, (candidate.settings.minor > 35,))[0],
    inherent=True,
)
SHRINKS_MEMORY = Condition(
    "has a kubelet before 1.34, which lowers no memory limit in place",
    lambda candidate: candidate.settings.minor >= 34,
    inherent=True,
)


@dataclass(frozen=True)
class RoomToGrow(PodRequest):
    """The need for room for a container's new size. It counts as a further pod, but starts none."""

    def tolerates(self, taint: Object) -> bool | None:
        return None


def needs_of_resize(amount: Amount, must_happen: bool) -> list[Need]:
    room = RoomToGrow.of("burstable" if must_happen else "guaranteed", amount, must_happen)
    return [Permission(RESIZE), RESIZES, COMPARES_WITH_BEFORE, room]
