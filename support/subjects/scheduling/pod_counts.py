"""The scheduling status of one submission's pods."""

from dataclasses import dataclass

from support.cluster.pods import is_leaving
from support.kube.kinds import Object
from support.workloads.placement import node_of, refusal_of


@dataclass(frozen=True)
class PodCounts:
    """How many pods are bound to a node, refused by the scheduler, and evicted."""

    placed: int = 0
    waiting: int = 0
    evicted: int = 0

    def __str__(self) -> str:
        return f"{self.placed} on a node, {self.waiting} left waiting by the scheduler and {self.evicted} evicted"


@dataclass(frozen=True)
class SubmissionStatus:
    """The pods of one submission at one moment."""

    name: str
    pods: list[Object]
    submitted: frozenset[str]  # The names of the pods that the suite made itself, which nothing replaces.

    @property
    def placed(self) -> list[Object]:
        return [pod for pod in self.pods if node_of(pod) and not is_leaving(pod)]

    @property
    def counts(self) -> PodCounts:
        """The numbers of placed, waiting and evicted pods. A pod that the scheduler has not tried yet is in none."""
        staying = [pod for pod in self.pods if not is_leaving(pod)]
        evicted = self.submitted - {pod["metadata"]["name"] for pod in staying}
        return PodCounts(len(self.placed), sum(refusal_of(pod) is not None for pod in staying), len(evicted))

    def rules_out(self, expected: PodCounts) -> bool:
        """Return whether the expected counts can no longer be reached, since no binding or eviction is undone."""
        now = self.counts
        return now.evicted > expected.evicted or now.placed + now.evicted > expected.placed + expected.evicted
