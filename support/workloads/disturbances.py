"""What scenarios do to running containers."""

from collections.abc import Callable
from contextlib import suppress

from hamcrest import assert_that

from support.cluster.pods import await_pod, describe, has_ended, is_running
from support.cluster.shell import ShellLost
from support.errors import NotRun, SuiteError
from support.kube.kinds import Object
from support.node.kubelet_control import KubeletControl, KubeletRolledBack
from support.workloads.containers import Container, Workloads
from support.workloads.matchers import container_ids, kubelet_that, pod_that
from support.workloads.request import PodRequest

LOAD = "for n in 1 2; do timeout 3 sh -c 'while :; do :; done' & done; wait"
LEAST_LOAD = 500_000  # µs of CPU time, below which the load would prove nothing


def restart_kubelet(
    workloads: Workloads, how: Callable[[KubeletControl], object] = lambda control: control.restart()
) -> None:
    """Restart the kubelet, assert that it comes back, and wait until it has decided on the existing pods."""
    workloads.remember()
    complaint = ""
    try:
        workloads.target.kubelet.restart(how)
    except KubeletRolledBack as error:
        if not error.exited:
            raise
        complaint = str(error)
    assert_that(complaint, kubelet_that("starts again", workloads.target.name))
    await_admissions(workloads)


def await_admissions(workloads: Workloads) -> None:
    """Run a new pod. A kubelet admits pods in order, so by then it has admitted or rejected all the existing ones."""
    workloads.all.remove(workloads.submit(PodRequest.of("best-effort", None)))


def end_process(workloads: Workloads) -> None:
    """Kill the newest container's main process, and assert that the kubelet starts a new container."""
    (container,) = workloads.containers("the container")
    before = container.workload.pod
    workloads.remember()
    _kill(workloads, container)

    def is_back(pod: Object) -> bool:
        return is_running(pod) and container_ids(pod) != container_ids(before)

    container.workload.pod = await_pod(workloads.workspace, before, is_back)
    assert_that(container.workload.pod, pod_that("runs in a new container", is_back))


def finish(workloads: Workloads) -> None:
    """Kill the newest container's main process, and wait for its pod to end."""
    (container,) = workloads.containers("the container")
    _kill(workloads, container)
    if not has_ended(pod := await_pod(workloads.workspace, container.workload.pod, has_ended)):
        raise SuiteError(f"the pod did not finish: {describe(pod)}")


def _kill(workloads: Workloads, container: Container) -> None:
    with workloads.shell(container) as shell, suppress(ShellLost):  # The shell goes down with the container.
        shell.run_once("kill", "1")


def load(workloads: Workloads) -> None:
    """Run busy loops in each container. Raises SuiteError if one got almost no CPU time and was not throttled."""
    containers = workloads.containers("each container")
    earlier = workloads.remember()
    for container in containers:
        with workloads.shell(container) as shell:
            shell.run("sh", "-c", LOAD)
    for container in containers:
        before, after = (workloads.allocation(container, at).container.cgroup for at in (earlier, None))
        if (
            after.cpu_microseconds - before.cpu_microseconds < LEAST_LOAD
            and after.throttled_periods == before.throttled_periods
        ):
            raise SuiteError(f"the load in {container.name} took next to no CPU time")


def narrow_cpuset(workloads: Workloads) -> None:
    """Behind the kubelet's back, leave the newest container only its lowest CPU. That takes nothing from others."""
    (container,) = workloads.containers("the container")
    container.workload.require_ours()
    cgroup = workloads.allocation(container).container.cgroup
    if len(cgroup.cpus) < 2:
        raise NotRun(f"container {container.name} has one CPU, so its cpuset cannot be narrowed")
    workloads.remember()
    workloads.cluster.before_write()
    write = ("sh", "-c", 'echo "$1" > "/proc/1/root$2/cpuset.cpus"', "sh")
    workloads.target.inspector.shell.run(*write, str(min(cgroup.cpus)), cgroup.cpuset_folder)
