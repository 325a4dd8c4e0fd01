"""Adds an ephemeral container to a running pod, as `kubectl debug` does."""

from dataclasses import replace

from hamcrest import assert_that

from support.cluster.permissions import permit
from support.cluster.pods import await_pod, container
from support.kube.kinds import Object, statuses_of
from support.workloads.containers import Workloads
from support.workloads.matchers import pod_that
from support.workloads.request import ContainerRequest

ADD_EPHEMERAL = permit("", "pods/ephemeralcontainers", "patch")
NAME = "debugger"


def add_ephemeral_container(workloads: Workloads) -> None:
    workload = workloads.newest
    workload.require_ours()
    security = workload.pod["spec"]["containers"][0].get("securityContext", {})
    debugger = container(NAME, workloads.workspace.settings.image, securityContext=security)
    workloads.cluster.patch(workload.pod, {"spec": {"ephemeralContainers": [debugger]}}, "ephemeralcontainers")

    def has_it(pod: Object) -> bool:
        return "running" in statuses_of(pod).get(NAME, {}).get("state", {})

    workload.pod = await_pod(workloads.workspace, workload.pod, has_it)
    assert_that(workload.pod, pod_that("runs its ephemeral container", has_it))
    containers = (*workload.request.containers, ContainerRequest(NAME, role="ephemeral"))
    workload.request = replace(workload.request, containers=containers)
    workloads.invalidate()
