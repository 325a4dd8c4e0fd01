"""What a node runs, as far as that decides which of the audit's scenarios apply to it."""

from dataclasses import dataclass

from support.checks.pinning import asking_for_whole_cpus
from support.cluster.pods import containers_of
from support.kube.kinds import Object
from support.node.containers import allocated_millicpus
from support.node.kubelet_control import pinned_pods


@dataclass(frozen=True)
class Census:
    """Of other people's pods."""

    runs_pods: bool
    pinned_pod: str | None  # One that runs, and that the static policy would pin.
    asks_for_whole_cpus: bool
    may_be_pinned: bool  # By some pinner, to judge by a running container's resources.

    @classmethod
    def of(cls, pods: list[Object]) -> "Census":
        running = [pod for pod in pods if pod["status"].get("phase") == "Running"]
        whole = any(map(asking_for_whole_cpus, pods))
        return cls(
            bool(running), next(iter(pinned_pods(running)), None), whole, whole or any(map(_is_eligible, running))
        )


def _is_eligible(pod: Object) -> bool:
    """A plugin may pin a part of a guaranteed container's request, and a DRA driver whatever a claim is for."""
    is_guaranteed = pod["status"].get("qosClass") == "Guaranteed"
    is_large = is_guaranteed and any(allocated_millicpus(pod, each) >= 1000 for each in containers_of(pod))
    return is_large or bool(pod["spec"].get("resourceClaims"))
