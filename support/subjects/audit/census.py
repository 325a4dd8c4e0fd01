"""What a node runs, as far as that decides which of the audit's scenarios apply to it."""

from dataclasses import dataclass

from support.checks.pinning import asking_for_whole_cpus
from support.kube.kinds import Object
from support.node.kubelet_control import pinned_pods


@dataclass(frozen=True)
class Census:
    """Of other people's pods."""

    runs_pods: bool
    pinned_pod: str | None  # One that runs, and that the static policy would pin.
    asks_for_whole_cpus: bool

    @classmethod
    def of(cls, pods: list[Object]) -> "Census":
        running = [pod for pod in pods if pod["status"].get("phase") == "Running"]
        return cls(bool(running), next(iter(pinned_pods(running)), None), any(map(asking_for_whole_cpus, pods)))
