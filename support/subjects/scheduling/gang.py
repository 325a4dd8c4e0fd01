"""A gang whose pods the steps about CPUs can examine."""

from support.engine.world import World
from support.subjects.scheduling.outcomes import Outcomes
from support.subjects.scheduling.pod_counts import PodCounts
from support.subjects.scheduling.submissions import Submissions, SubmitOptions, WorkloadKind
from support.workloads.containers import Workloads
from support.workloads.request import PodRequest
from support.workloads.workload import Workload


def run_gang(world: World, size: int, request: PodRequest) -> None:
    """Submit a gang of such pods, assert that all of them run, and let later steps refer to them."""
    workloads = Workloads.of(world)
    app = request.containers[0].manifest(world.workspace.settings.image, request.qos, workloads.capacity)
    Submissions.of(world).submit("pinned", WorkloadKind.GANG, size, SubmitOptions(), app)
    status = Outcomes.of(world).expect("pinned", PodCounts(placed=size), lasting=False)
    workloads.all += [Workload(request, pod) for pod in status.pods]
    workloads.invalidate()
