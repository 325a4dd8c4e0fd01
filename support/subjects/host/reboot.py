"""Reboots a node, and waits for the scenario's pods to be started again."""

from dataclasses import dataclass

from hamcrest import assert_that

from support.cluster.pods import await_pod, is_running, pod_title
from support.engine.bystanders import bystanders, require_dispensable, require_still_dispensable
from support.engine.needs import Candidate, HostChange
from support.errors import NotRun, SuiteError
from support.kube.kinds import Object
from support.node.started_meanwhile import would_start_otherwise
from support.quantities import seconds
from support.workloads.containers import Workloads
from support.workloads.disturbances import restart_kubelet
from support.workloads.matchers import container_ids, pod_that


@dataclass(frozen=True)
class Reboot(HostChange):
    """The need for a node that may be rebooted, and whose pods survive a reboot."""

    action: str = "reboots it"

    def check_node(self, candidate: Candidate) -> None:
        super().check_node(candidate)
        config = candidate.settings.config
        if seconds(config.get("shutdownGracePeriod", "0s")) or config.get("shutdownGracePeriodByPodPriority"):
            raise NotRun("has graceful node shutdown, under which a reboot ends the run's pods for good")
        pods = bystanders(candidate.target)
        require_dispensable(candidate.target.cluster, pods, self.action)
        for pod in pods:
            if would_start_otherwise(pod, candidate.target.kubelet.original_settings, candidate.settings):
                raise NotRun(
                    f"has pod {pod_title(pod)}, which after a reboot would keep the CPU quota or the memory nodes "
                    "of the scenario's kubelet settings; drain it first"
                )


def reboot(workloads: Workloads) -> None:
    target = workloads.target
    require_still_dispensable(target, Reboot.action)
    target.refresh()
    before = target.node["status"]["nodeInfo"]["bootID"]
    restart_kubelet(workloads, lambda control: control.reboot())
    target.refresh()
    if target.node["status"]["nodeInfo"]["bootID"] == before:
        raise SuiteError(f"{target.name} has not rebooted")


def expect_started_again(workloads: Workloads) -> None:
    """Assert that each pod runs, in other containers than before."""
    for workload in {id(each.workload): each.workload for each in workloads.lasting()}.values():
        before = set(container_ids(workload.pod).values())

        def is_back(pod: Object, before: set[str | None] = before) -> bool:
            started = (each.get("containerID") for each in pod["status"].get("containerStatuses", []))
            return is_running(pod) and before.isdisjoint(started)

        workload.pod = await_pod(workloads.workspace, workload.pod, is_back)
        assert_that(workload.pod, pod_that("runs again, in new containers", is_back))
    workloads.invalidate()
