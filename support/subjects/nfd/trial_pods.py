"""Pods whose scheduling depends on the labels, taints and extended resources that NFD has put on a node."""

from hamcrest import assert_that

from support.cluster.pods import any_network, await_pod, container, is_leaving, is_running, pod_manifest
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.world import ScenarioFixture, World
from support.kube.kinds import Object
from support.workloads.matchers import pod_that, runs
from support.workloads.placement import confined_to, node_of


def _complaint(pod: Object) -> str:
    conditions = pod["status"].get("conditions", [])
    return next((each.get("message", "") for each in conditions if each.get("reason") == "Unschedulable"), "")


def _is_judged(pod: Object) -> bool:
    return bool(node_of(pod) or _complaint(pod))


class TrialPods(ScenarioFixture):
    """The pods that a scenario asks the scheduler to place on its target node."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.pods: list[Object] = []

    @property
    def newest(self) -> Object:
        if not self.pods:
            raise missing_step("made a pod", "a pod is meant for the node")
        return self.pods[-1]

    def apply(self, resources: Object | None = None, **spec: object) -> None:
        """Create a pod that may be scheduled only on the target node, with these extra resources and spec fields."""
        affinity = confined_to([self.world.target.name])
        amounts = {"cpu": "10m", "memory": "32Mi"} | (resources or {})
        app = container(
            "app", self.workspace.settings.image, resources={"requests": amounts, "limits": amounts | {"cpu": "500m"}}
        )
        spec |= any_network(self.workspace)
        manifest = pod_manifest(self.workspace, "applicant", [app], "workload", affinity=affinity, **spec)
        self.pods.append(self.world.create(manifest))

    def expect_running(self) -> None:
        assert_that(await_pod(self.workspace, self.newest), runs())

    def expect_scheduled(self) -> None:
        self.cluster.expect(self.newest, pod_that("is bound to the node", lambda pod: bool(node_of(pod))))

    def expect_pending(self, because: str) -> None:
        pod = self.cluster.until(self.newest, _is_judged, Wait.REACTION)
        assert_that(
            pod, pod_that(f"is unschedulable, with {because!r} among the reasons", lambda p: because in _complaint(p))
        )

    def expect_only_first_evicted(self) -> None:
        if len(self.pods) < 2:
            raise missing_step("made a second pod", "a pod is meant for the node")
        victim, survivor = self.pods[:2]
        evicted = pod_that("is being evicted", is_leaving)
        for pod in self.cluster.watch_one(victim, lambda pods: all(map(evicted.matches, pods)), Wait.REACTION):
            assert_that(pod, evicted)
        self.cluster.until_gone(victim)
        stays = pod_that("runs on", lambda pod: is_running(pod) and not evicted.matches(pod))
        assert_that(self.cluster.refresh(survivor), stays)
