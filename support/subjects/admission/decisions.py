"""Judges the kubelet's decision on a pod: it must decide, and must admit a pod for which there is a place."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from hamcrest import assert_that

from support.cluster.pods import describe, has_ended, is_ending, is_leaving
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun
from support.kube.kinds import Object, name_of
from support.kubelet.admission import allocatable, left_by, out_of
from support.matchers.base import Expectation, Finding
from support.node.containers import kubelet_uid
from support.report.text import some_names
from support.subjects.admission.checkpoints import read_bookings
from support.subjects.admission.room import Amounts, placement_of
from support.workloads.containers import Workload, Workloads
from support.workloads.matchers import about_pod
from support.workloads.supplies import Devices, bookable_memory


def is_decided(pod: Object) -> bool:
    return has_ended(pod) or ("startTime" in pod["status"] and not is_ending(pod))


def was_decided_on() -> Expectation[Object]:
    def complaints(pod: Object) -> Iterator[Finding]:
        if not is_decided(pod):
            yield Finding("kubelet-hangs", describe(pod), pod["spec"]["nodeName"])

    return about_pod("the kubelet has admitted or rejected", complaints)


def was_rightly_rejected(placement: dict[str, int] | None) -> Expectation[Object]:
    def complaints(pod: Object) -> Iterator[Finding]:
        if placement is not None:
            where = some_names([f"{name} on NUMA node {number}" for name, number in placement.items()])
            yield Finding("pod-rejected", f"{describe(pod)}; there is room for {where}", pod["spec"]["nodeName"])

    return about_pod("is admitted if there is room for it", complaints)


class Admissions(ScenarioFixture):
    """Judges the decisions on a scenario's pods."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._workloads = Workloads.of(world)
        self._target, self._candidate = world.target, world.candidates[0]

    def expect_running_if_it_fits(self) -> None:
        """Assert that the newest pod runs if the node has room for it. Later steps do not see it if it does not run."""
        workload = self._workloads.all.pop(self._workloads.all.index(self._workloads.newest))
        if not is_decided(workload.pod):
            self._revive(workload.pod)
        assert_that(workload.pod, was_decided_on())
        if has_ended(workload.pod):
            assert_that(workload.pod, was_rightly_rejected(self._placement(workload)))
            self.world.note(f"The kubelet rejected {name_of(workload.pod)}, for which no place was found.")
        else:
            assert_that(workload.pod, self._workloads.has_started())
            self._workloads.all.append(workload)

    def live_pods(self) -> list[Object]:
        return [pod for pod in self._target.pods() if not has_ended(pod)]

    def _placement(self, workload: Workload) -> dict[str, int] | None:
        others = self.live_pods()
        self._target.refresh()
        if any(map(is_leaving, others)) or out_of(workload.pod, left_by(others, allocatable(self._target.node))):
            return None
        booked = read_bookings(self._target, list(map(kubelet_uid, others)))
        return placement_of(
            workload.request, self._candidate.settings, self._candidate.capacity, self._supplies, booked
        )

    @cached_property
    def _supplies(self) -> Amounts:
        supplies = dict(bookable_memory(self._candidate))
        with suppress(NotRun):
            devices = Devices(self._candidate)
            supplies[devices.resource] = devices.by_numa_node()
        return supplies

    def _revive(self, pod: Object) -> None:
        """Take the pod from a kubelet that hangs or exits over it. It has no container, so force does no harm."""
        self.cluster.delete(pod, gracePeriodSeconds=0)
        if self._target.disposable:
            self._target.kubelet.restart()
