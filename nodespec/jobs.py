"""Jobs: what ordering and parallel scheduling need to know about a scenario."""

from dataclasses import dataclass, field

from support.engine.planner import node_count, stated_requirement
from support.kubelet.requirement import KubeletRequirement
from support.run.selection import Scenario
from support.vocabulary import needs_of
from support.workloads.hardware import Reservation


@dataclass(frozen=True)
class Job:
    """One scenario to schedule, identified by its location."""

    location: str
    requirement: KubeletRequirement = field(default_factory=KubeletRequirement, compare=False)
    reservation: str = ""  # CPUs to reserve, in words. Which ones they are depends on the node.
    one_at_a_time: bool = False  # It needs a cluster singleton (the NFD master), which a run holds until it ends.
    least_nodes: int = 1
    most_nodes: int = 1


def job_of(scenario: Scenario) -> Job:
    needs = needs_of(scenario)
    count = node_count(needs)
    return Job(
        location=str(scenario.location),
        requirement=stated_requirement(needs),
        reservation=next((need.which for need in needs if isinstance(need, Reservation)), ""),
        one_at_a_time=any(getattr(need, "one_at_a_time", False) for need in needs),
        least_nodes=count.least,
        most_nodes=count.most,
    )
