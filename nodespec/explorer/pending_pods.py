"""Pods that the kubelet admits and never starts, which is all that a search needs of them."""

from hamcrest import assert_that
from hamcrest.core.matcher import Matcher

from support.cluster.pods import has_ended, held_back
from support.cpu.allocation import Allocation, CgroupState, NodeSnapshot, RunningContainer
from support.cpu.cpulist import Cpus, union
from support.deadlines import Wait
from support.kube.kinds import Object
from support.node.containers import kubelet_uid
from support.subjects.admission.checkpoints import read_bookings
from support.subjects.admission.decisions import is_decided
from support.workloads.containers import Container, Workload, Workloads
from support.workloads.matchers import pod_that
from support.workloads.request import PodRequest


class WaitingWorkloads(Workloads):
    """A scenario's pods, each waiting for a ConfigMap that does not exist.

    They have no cgroups, so a snapshot shows what the kubelet has booked for them. That is only its own word: whatever
    it seems to show must be confirmed with pods that run.
    """

    _of_inits = Cpus()

    def manifest(self, request: PodRequest, **spec: object) -> Object:
        return held_back(self.workspace, super().manifest(request, **spec))

    def has_started(self) -> Matcher[Object]:
        return pod_that("is admitted", lambda pod: is_decided(pod) and not has_ended(pod))

    def check_once_reconciled(self, container: Container, matcher: Matcher[Allocation]) -> None:
        assert_that(self.allocation(container), matcher)

    def cpus_of_inits(self) -> Cpus:
        self.snapshot()
        return self._of_inits

    def _settle(self) -> None:
        self.target.await_departures()  # What the kubelet still has booked for pods that are gone is not read.

    def _start(self, manifest: Object) -> Object:
        return self.world.create(manifest, remove=self._remove)

    def _await(self, pod: Object) -> Object:
        return self.cluster.until(pod, is_decided, Wait.REACTION)

    def _remove(self, pod: Object) -> None:
        self.cluster.delete(pod, gracePeriodSeconds=0)

    def _read(self) -> NodeSnapshot:
        settings, topology = self.target.kubelet.settings, self.target.topology
        others = {kubelet_uid(pod) for pod in self.target.other_pods()}
        booked = read_bookings(self.target, others | {kubelet_uid(each.pod) for each in self.all})
        pool = booked.shared_pool or topology.online  # An empty cpuset confines nothing.

        def as_booked(container: Container) -> RunningContainer:
            holder = (kubelet_uid(container.workload.pod), container.request.name)
            cpus = booked.cpus.get(holder)
            memory = union(frozenset(block.numa_affinity) for block in booked.memory.get(holder, ())) or frozenset(
                topology.numa_nodes
            )
            state = CgroupState(cpus or pool, cpus or pool, memory)
            return RunningContainer(container.name, state, bool(cpus), checkpointed=cpus, pod_uid=holder[0])

        self._of_inits = union(booked.cpus.get(holder, Cpus()) for each in self.all for holder in _inits(each))
        shared = RunningContainer("the shared pool", CgroupState(pool, pool), pinned=False)
        return NodeSnapshot(
            self.target.name,
            topology,
            settings.reserved(topology),
            (*map(as_booked, self._lasting(self.all)), shared),
            held_by_others=union(cpus for (pod, _), cpus in booked.cpus.items() if pod in others),
            reserved_by_list=bool(settings.reserved_list),
        )


def _inits(workload: Workload) -> list[tuple[str, str]]:
    return [(kubelet_uid(workload.pod), each.name) for each in workload.request.containers if each.role == "init"]
