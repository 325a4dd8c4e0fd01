"""Follows the pods of a user's manifests, which must become Ready and stay so until the scenario ends."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from hamcrest import assert_that, is_

from support.cluster.leases import RUN_LABEL
from support.cluster.pods import ROLE_LABEL, await_pod, has_ended, is_leaving
from support.deadlines import Wait, attempts
from support.engine.needs import HostChange
from support.engine.world import ScenarioFixture, World
from support.kube import readiness
from support.kube.kinds import POD, Object, name_of, statuses_of
from support.workloads.containers import Workload, Workloads
from support.workloads.manifest.contents import Manifest
from support.workloads.manifest.documents import Written
from support.workloads.manifest.matchers import has_stayed_ready, is_ready, restarted_since
from support.workloads.manifest.obstacles import deletion_of, missing_volume_source, obstacle_in, warnings_about
from support.workloads.placement import node_of
from support.workloads.request import RUNS_ONCE
from support.workloads.users_pod import request_of

MOST_WARNINGS = 3


@dataclass(eq=False)
class Followed:
    written: Written
    workload: Workload
    ready: Object  # The pod when it was seen to be Ready,
    since: float  # and the monotonic clock then.


class ManifestPods(ScenarioFixture):
    """The pods that a scenario's manifests have on one node."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._workloads = Workloads.of(world)
        self._own_steps: set[int] = set()

    def excuse_nothing(self) -> None:
        """Note that the running step only starts pods, so that it is no reason for another pod to restart."""
        self._own_steps.add(self.world.timeline.now)

    def expect_running(self, manifest: Manifest, created: list[tuple[Written, Object]]) -> list[Workload]:
        """Assert that the pods become Ready and stay so for the settling time, and let later steps refer to them.

        The pod of a Job is held to that time at the scenario's end, so that the Thens still find it running.
        """
        self.await_sandboxes(manifest, created)
        new = [self.follow(manifest, written, pod) for written, pod in created]
        self._hold(new, until_settled=[each for each in new if not readiness.may_finish(each.ready)])
        running = [each for each in new if not readiness.has_finished(each.workload.pod)]
        for each in (each for each in new if each not in running):
            self.world.leave_out(f"the pod of {each.written} had finished before it could be examined")
        for each in running or new:  # If all have finished, a Then about their containers fails and says so.
            self._workloads.add(each.workload)
        self.keep_ready(running)
        return [each.workload for each in running or new]

    def keep_ready(self, followed: list[Followed]) -> None:
        """Have the scenario's last look assert that the pods have stayed Ready."""
        self.world.look_again(partial(self._look_again, self.world.timeline.now, followed))

    def await_sandboxes(self, manifest: Manifest, created: list[tuple[Written, Object]]) -> None:
        """Wait until the kubelet has begun on each pod's containers. Until then only events tell what is wrong."""
        # With rights of its own, one workload may yet make the Secret that another mounts.
        is_complete = not (manifest.workloads[1:] and any(each.kind == "RoleBinding" for each in manifest.supporting))
        waiting = created

        def count_waiting() -> int:
            nonlocal waiting
            waiting = [(written, pod) for written, pod in self.refreshed(waiting) if not _has_begun(pod)]
            for written, pod in {written: pod for written, pod in waiting if is_complete and node_of(pod)}.items():
                if missing := missing_volume_source(self.cluster, written, pod):
                    raise missing
            return len(waiting)

        with suppress(AssertionError):
            self.cluster.poll(count_waiting, is_(0), Wait.POD_START)
        for written, pod in waiting:
            if missing := missing_volume_source(self.cluster, written, pod):
                raise missing
            self._expect_ready(pod)

    def follow(self, manifest: Manifest, written: Written, pod: Object) -> Followed:
        """Wait for the pod, and assert that it is Ready."""
        pod = self._await_ready(written, pod, advice_on_images(manifest, written))
        self._expect_ready(pod)
        workload = Workload(request_of(pod, must_run=not readiness.may_finish(pod)), pod)
        return Followed(written, workload, pod, time.monotonic())

    def _await_ready(self, written: Written, pod: Object, advice: str = "") -> Object:
        def is_decided(now: Object) -> bool:
            return readiness.is_ready(now) or has_failed_for_good(now) or bool(obstacle_in(written, now))

        pod = await_pod(self.workspace, pod, is_decided, advice)
        if obstacle := obstacle_in(written, pod):
            raise obstacle
        return pod

    def _expect_ready(self, pod: Object) -> None:
        warnings = [] if readiness.is_ready(pod) else warnings_about(self.cluster, pod)[-MOST_WARNINGS:]
        assert_that(pod, is_ready("; ".join(f"{each.get('reason')}: {each['message'].strip()}" for each in warnings)))

    def _hold(self, followed: list[Followed], until_settled: list[Followed]) -> None:
        """Assert that the pods stay Ready, until each of `until_settled` has finished or had its settling time."""
        settling = self.cluster.seconds(Wait.SETTLING)
        left = max((each.since + settling - time.monotonic() for each in until_settled), default=0)
        with self.cluster.timing(Wait.SETTLING):
            for _ in attempts(left, pause=1):
                current = self.refreshed([(each.written, each.ready) for each in followed])
                for each, (_, pod) in zip(followed, current, strict=True):
                    assert_that(pod, has_stayed_ready(each.ready))
                    each.workload.pod = pod
                if all(readiness.has_finished(each.workload.pod) for each in until_settled):
                    return

    def _look_again(self, step: int, followed: list[Followed]) -> None:
        """Assert that the pods of this step have stayed Ready, unless a later one has deleted them."""
        kept = [each for each in followed if any(each.workload is other for other in self._workloads.all)]
        if self.world.timeline.actions_after(step) - self._own_steps:
            kept = list(filter(self._has_recovered, kept))
        self._hold(kept, until_settled=kept)
        for each in kept:
            if readiness.may_finish(each.ready) and not readiness.has_finished(each.workload.pod):
                self.world.leave_out(f"the end of {each.written}, which was cut short while it still ran")

    def _has_recovered(self, followed: Followed) -> bool:
        """Wait for a pod that a later step may have disturbed on purpose. A new container must settle anew.

        Return False if the pod has been deleted, or has ended in a scenario with a step that ends pods.
        """
        found = self.cluster.get(POD, name_of(followed.ready), self.workspace.namespace)
        if not found or is_leaving(found):
            self.world.leave_out(f"the pod of {followed.written} was deleted before the scenario's end")
            return False
        pod = self._await_ready(followed.written, followed.ready)
        ends_pods = any(need is RUNS_ONCE or isinstance(need, HostChange) for need in self.world.needs)
        if ends_pods and (has_ended(pod) or has_failed_for_good(pod)):
            self.world.leave_out(f"the pod of {followed.written} ended after a step that may have ended it")
            return False
        self._expect_ready(pod)
        if restarted_since(followed.ready, pod):
            followed.since = time.monotonic()
        followed.ready = pod
        return True

    def refreshed(self, pods: list[tuple[Written, Object]]) -> list[tuple[Written, Object]]:
        """Return the pods as they are now, from one request. Raises the obstacle that one of them has met."""
        labels = f"{RUN_LABEL}={self.workspace.id},{ROLE_LABEL}=workload"
        listed = {name_of(pod): pod for pod in self.cluster.each(POD, self.workspace.namespace, labels)}
        for written, pod in pods:
            now = listed.get(name_of(pod))
            if obstacle := obstacle_in(written, now) if now else deletion_of(written, pod):
                raise obstacle
        return [(written, listed[name_of(pod)]) for written, pod in pods]


def advice_on_images(manifest: Manifest, written: Written) -> str:
    return f"Check the images of {written} in {manifest.path}, and the setting `pull_secret`"


def _has_begun(pod: Object) -> bool:
    reasons = {each["state"].get("waiting", {}).get("reason") for each in statuses_of(pod).values()}
    return has_ended(pod) or bool(reasons - {"ContainerCreating", "PodInitializing"})


def has_failed_for_good(pod: Object) -> bool:
    """Return whether one container has failed and will not be restarted. The pod runs on while another does."""
    ends = [each["state"].get("terminated", {}) for each in pod["status"].get("containerStatuses", [])]
    goes_on = not all(ends)
    return pod["spec"].get("restartPolicy") == "Never" and goes_on and any(each.get("exitCode") for each in ends)
