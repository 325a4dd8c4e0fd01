"""Asks for a running container to be resized, and waits for the kubelet's answer."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, replace

from hamcrest import assert_that

from support.cluster.api import ApiError
from support.cluster.pods import has_ended
from support.cpu.amounts import Amount
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.world import ScenarioFixture, World
from support.kube.kinds import Object, statuses_of
from support.matchers.base import Expectation, Finding
from support.quantities import quantity
from support.workloads.containers import Container, Workloads

DONE, DEFERRED, INFEASIBLE, WAITING = "done", "Deferred", "Infeasible", "not answered"


@dataclass
class ResizeRequest:
    """A request to resize one container, and the kubelet's latest answer."""

    container: Container
    amount: Amount
    resources: Object
    answer: str = WAITING
    why: str = ""


def answer_in(pod: Object, container: str, resources: Object) -> tuple[str, str]:
    """Return what the pod's status says of a resize to these resources, with the kubelet's message."""
    status = pod["status"]
    conditions = {each["type"]: each for each in status.get("conditions", []) if each["status"] == "True"}
    pending, running = conditions.get("PodResizePending", {}), conditions.get("PodResizeInProgress", {})
    if (reason := pending.get("reason") or status.get("resize")) in (DEFERRED, INFEASIBLE):  # The latter before 1.33.
        return reason, pending.get("message", "")
    reported = statuses_of(pod).get(container, {})
    shown = reported.get("resources", {}).get("limits", {})
    # The runtime reports no CPU limit for a pinned container, so the request stands in.
    allocated = reported.get("allocatedResources") or reported.get("resources", {}).get("requests", {})
    applied = all(quantity(allocated.get(name, 0)) == quantity(it) for name, it in resources["requests"].items())
    applied &= all(quantity(shown.get(name, it)) == quantity(it) for name, it in resources["limits"].items())
    return DONE if applied and not (running or status.get("resize")) else WAITING, running.get("message", "")


def is_answered(wanted: Collection[str]) -> Expectation[ResizeRequest]:
    def complaints(found: ResizeRequest) -> list[Finding]:
        told = f"that of {found.container.name} to {found.amount.text} is {found.answer}"
        return [] if found.answer in wanted else [Finding("wrong-answer", ": ".join(filter(None, (told, found.why))))]

    return Expectation(f"a resize that is {' or '.join(wanted)}", complaints, examined=lambda it: [it.container.name])


class Resizes(ScenarioFixture):
    """The resizes that a scenario has last asked for."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._workloads = Workloads.of(world)
        self._latest: list[ResizeRequest] = []

    def request(self, who: str, amount: Amount, memory: int | None = None) -> None:
        """Ask for this CPU, and for this memory limit. The memory request keeps its share of the limit."""
        containers = self._workloads.containers(who)
        self._workloads.remember()
        self._latest = [self._patch(container, amount, memory) for container in containers]

    def expect(self, *wanted: str) -> list[ResizeRequest]:
        """Wait for one of the wanted answers, or for a final one, and assert that it is wanted."""
        if not self._latest:
            raise missing_step("asked for a resize", "the container asks to be resized to 2 CPUs")
        for resize in self._latest:
            self._await(resize, {*wanted, DONE, INFEASIBLE})
            assert_that(resize, is_answered(wanted))
        self._workloads.invalidate()
        return self._latest

    def _patch(self, container: Container, amount: Amount, memory: int | None) -> ResizeRequest:
        container.workload.require_ours()
        pod, cpu = self.cluster.refresh(container.workload.pod), amount.on(self._workloads.capacity)
        group = "initContainers" if container.request.role == "sidecar" else "containers"
        specs = copy.deepcopy(pod["spec"][group])
        resources = next(each for each in specs if each["name"] == container.request.name).setdefault("resources", {})
        requests, limits = (resources.setdefault(side, {}) for side in ("requests", "limits"))
        requests["cpu"], limits["cpu"] = f"{cpu.request}m", f"{cpu.limit}m"
        if memory:
            share = quantity(requests.get("memory", 0)) / quantity(limits.get("memory", memory))
            requests["memory"], limits["memory"] = str(int(memory * min(share, quantity(1)))), str(memory)
        resize = ResizeRequest(container, amount, resources)
        try:
            subresource = "resize" if self._workloads.target.kubelet.settings.minor >= 32 else ""
            self.cluster.patch(pod, {"spec": {group: specs}}, subresource)
        except ApiError as error:
            if error.status != 422:
                raise
            resize.answer, resize.why = "refused by the API server", str(error)
            assert_that(resize, is_answered([DONE, DEFERRED, INFEASIBLE]))
        return resize

    def _await(self, resize: ResizeRequest, final: set[str]) -> None:
        workload, name = resize.container.workload, resize.container.request.name

        def is_final(pod: Object) -> bool:
            return has_ended(pod) or answer_in(pod, name, resize.resources)[0] in final

        pod = self.cluster.until(workload.pod, is_final, Wait.RESIZE)
        resize.answer, resize.why = answer_in(pod, name, resize.resources)
        if resize.answer == DONE:
            before = workload.request.containers
            after = tuple(replace(each, amount=resize.amount) if each.name == name else each for each in before)
            workload.request = replace(workload.request, containers=after)
