"""Load beside a workload: pods that keep a node's shared CPUs, its memory or its pod network busy."""

import math
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hamcrest import assert_that

from support.cluster.pods import any_network, await_tool, container, describe, is_running, pod_manifest
from support.cpu.amounts import Amount
from support.deadlines import Wait
from support.engine.needs import OWN_SETTINGS, Consent, EachGivenNode, Need
from support.engine.world import ScenarioFixture, World
from support.errors import BadInput, NotRun, SuiteError
from support.findings import Measurement, Observed
from support.kube.kinds import Object
from support.matchers.base import Expectation
from support.workloads.containers import Workloads
from support.workloads.manifest.lifetime import ManifestPods
from support.workloads.manifest.timed import Lasts
from support.workloads.request import ContainerRequest, PodRequest

MIB = 2**20
OVERHEAD = 32 * MIB
PORT = 5201
MARGIN = 900  # Seconds that the steps of a scenario take on one node, beyond those that they state.
SCRIPT = Path(__file__).with_name("neighbour.sh")


@dataclass(frozen=True)
class Load:
    """A kind of load. Its script prints the node's uptime and how much it has done so far, again and again."""

    name: str
    unit: str
    scale: float  # Turns what the script counts in a second into the unit.


CPU = Load("the neighbour's load on the CPUs", "CPUs", 1 / 100)
MEMORY = Load("the neighbour's writes to memory", "MiB/s", 1)
NETWORK = Load("the neighbour's traffic", "MiB/s", 1)


def _pod(millicpus: int, memory: int = 0) -> PodRequest:
    """Return the pod of a load, which is also the need for its room. It is burstable, to run on the shared CPUs."""
    resources = {"memory": str(memory + OVERHEAD)}
    return PodRequest("burstable", (ContainerRequest("neighbour", Amount(f"{millicpus}m of CPU"), "app", resources),))


def _cpu_pod(count: int | None) -> PodRequest:
    return _pod(100 if count is None else 1000 * _positive(count))


def _memory_pod(size: int) -> PodRequest:
    return _pod(1000, _positive(size))


_TRAFFIC_POD = _pod(500)  # The sender, and the receiver too.
_OF_EACH_LOAD = (EachGivenNode(), OWN_SETTINGS)


def needs_of_cpu_load(count: int | None = None) -> list[Need]:
    return [*_OF_EACH_LOAD, _cpu_pod(count), *([Consent("keeps every shared CPU busy")] if count is None else [])]


def needs_of_memory_load(size: int) -> list[Need]:
    return [*_OF_EACH_LOAD, _memory_pod(size)]


def needs_of_traffic(rate: int) -> list[Need]:
    _positive(rate)
    return [*_OF_EACH_LOAD, _TRAFFIC_POD, _TRAFFIC_POD]


def _positive(amount: int) -> int:
    if amount < 1:
        raise BadInput("a load of nothing would prove nothing: give more than 0, or leave the step out")
    return amount


class Neighbours(ScenarioFixture):
    """Starts loads on one node. At the scenario's end each must have been at work, or the scenario is not run."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._node = world.target.name
        self._capacity = world.candidates[0].capacity
        Workloads.of(world)  # That waits for the pods of earlier scenarios to go.

    def keep_cpus_busy(self, count: int | None) -> None:
        """Run so many busy loops, or one for each CPU that is not pinned yet."""
        loops = count or len(self.world.target.topology.online - self.world.target.cpus.held_by_others())
        self._hold_to(self._start(_cpu_pod(count), "cpu", loops), CPU, least=(count or 1) / 2)

    def rewrite_memory(self, size: int) -> None:
        self._hold_to(self._start(_memory_pod(size), "memory", size // MIB), MEMORY, least=0)

    def send(self, rate: int) -> None:
        receiver = self._start(_TRAFFIC_POD, "receive", PORT, own_network=True)
        arguments = (receiver["status"]["podIP"], PORT, rate // MIB)
        sender = self._start(_TRAFFIC_POD, "send", *arguments, own_network=True)
        self._hold_to(sender, NETWORK, least=rate / MIB / 2)

    def _start(self, request: PodRequest, *arguments: object, own_network: bool = False) -> Object:
        ManifestPods.of(self.world).excuse_nothing()
        (wanted,) = request.containers
        resources = {
            "requests": {"cpu": f"{wanted.millicpus(self._capacity).request}m", "memory": str(wanted.memory)},
            "limits": {"memory": str(wanted.memory)},
        }
        command = ["sh", "-c", SCRIPT.read_text(), "neighbour", *map(str, arguments)]
        manifest = pod_manifest(
            self.workspace,
            "neighbour",
            [container("neighbour", self.workspace.settings.image, command, resources=resources)],
            "workload",
            nodeName=self._node,
            activeDeadlineSeconds=self._lifetime(),
            **({} if own_network else any_network(self.workspace)),
        )
        pod = self.world.create(manifest, await_deletion=True)
        return await_tool(self.workspace, pod, lambda now: is_running(now) and bool(now["status"].get("podIP")))

    def _lifetime(self) -> int:
        """Return when the kubelet is to end the load, should the run have died. Each step takes the nodes in turn."""
        usual = self.cluster.seconds(Wait.COMPLETION)
        stated = sum(need.seconds or usual for need in self.world.needs if isinstance(need, Lasts))
        return math.ceil((stated + MARGIN * self.workspace.settings.timeout_scale) * len(self.world.run.targets))

    def _hold_to(self, pod: Object, load: Load, least: float) -> None:
        self.world.look_again(partial(self._require_work, pod, load, least, self._next_count(pod, after=0)))

    def _next_count(self, pod: Object, after: float) -> tuple[float, float]:
        """Return the uptime and the count of the load's latest line, once that is later than `after`."""
        end = time.monotonic() + self.cluster.seconds(Wait.REACTION)
        while is_running(pod := self.cluster.refresh(pod)) and time.monotonic() < end:
            words = self.cluster.logs(pod, lines=1).split()
            if words[:1] == ["done"] and float(words[1]) > after:
                return float(words[1]), float(words[2])
            time.sleep(0.5)
        raise SuiteError(f"the load is not at work: {describe(pod)}\n{self.cluster.logs(pod, lines=3)}".strip())

    def _require_work(self, pod: Object, load: Load, least: float, start: tuple[float, float]) -> None:
        latest, _ = self._next_count(pod, after=start[0])
        now, count = self._next_count(pod, after=latest)  # A load that has hung still has its last line.
        rate = round((count - start[1]) / (now - start[0]) * load.scale, 2)
        if rate <= 0 or rate < least:
            raise NotRun(f"{load.name} came to {rate:g} {load.unit}, which is under half of what was asked")
        seen = [Observed(load.name, f"{rate:g} {load.unit}", "", self._node, Measurement(rate, load.unit))]
        assert_that(pod, Expectation(f"{load.name}, to the end", lambda _: [], observed=lambda _: seen))
