"""Pods that are left to the scheduler, which may place them only on the scenario's node."""

from hamcrest import assert_that

from support.cluster.pods import await_pod
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.world import ScenarioFixture, World
from support.kube.kinds import Object
from support.workloads.containers import Workload, Workloads
from support.workloads.matchers import pod_that, runs
from support.workloads.placement import confined_to, node_of, refusal_of
from support.workloads.request import PodRequest


class Scheduled(ScenarioFixture):
    """The pod that a scenario has left to the scheduler, until a step has seen it run."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._workloads = Workloads.of(world)
        self._left: Workload | None = None

    def submit(self, request: PodRequest, claims: list[Object] | None = None) -> None:
        """Create the pod. Its first container gets the resource claims."""
        request = request.on(self.world.candidates[0])
        affinity = confined_to([self.world.target.name])
        manifest = self._workloads.manifest(
            request, affinity=affinity, **({"resourceClaims": claims} if claims else {})
        )
        if claims:
            manifest["spec"]["containers"][0]["resources"]["claims"] = [{"name": each["name"]} for each in claims]
        self._left = Workload(request, self.world.create(manifest))

    def expect_too_little(self) -> None:
        """Assert that the scheduler refuses the pod for lack of what its table demands."""
        left = self._require_one()
        wanted = sorted({name for each in left.request.containers for name in each.resources})
        pod = self.cluster.until(left.pod, lambda pod: bool(node_of(pod) or refusal_of(pod)), Wait.REACTION)

        def is_refused(pod: Object) -> bool:
            return any(f"Insufficient {name}" in (refusal_of(pod) or "") for name in wanted)

        assert_that(pod, pod_that(f"waits for lack of {' or '.join(wanted)}", is_refused))

    def expect_running(self) -> None:
        """Assert that the pod runs, and let later steps refer to it."""
        left = self._require_one()
        left.pod = await_pod(self.workspace, left.pod)
        assert_that(left.pod, runs())
        self._workloads.add(left)
        self._left = None

    def _require_one(self) -> Workload:
        if not self._left:
            raise missing_step(
                "left a pod to the scheduler", "a burstable pod is left to the scheduler with these containers:"
            )
        return self._left
