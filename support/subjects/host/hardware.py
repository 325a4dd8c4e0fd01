"""Changes a node's huge pages or online CPUs while its kubelet restarts."""

from dataclasses import dataclass

from support.earlier_steps import missing_step
from support.engine.needs import Candidate, HostChange
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun, SuiteError
from support.matchers.nodes import reports
from support.node.cgroups import CGROUPS
from support.node.hardware import HARDWARE
from support.node.kubelet_control import SysfsWrite
from support.node.target import TargetNode
from support.workloads.containers import Workloads
from support.workloads.disturbances import restart_kubelet

SYSTEM = "/sys/devices/system"
MORE_BYTES = 32 * 2**20


@dataclass(frozen=True)
class HardwareChange(HostChange):
    """The need for a node whose hardware may be changed. It is put back when the scenario's pods have gone."""

    def provide(self, world: World) -> None:
        ChangedHardware.of(world)


@dataclass(frozen=True)
class CpuChange(HardwareChange):
    action: str = "takes a CPU offline"

    def check_node(self, candidate: Candidate) -> None:
        super().check_node(candidate)
        if any("/cpuset.effective_cpus" in path for path in candidate.target.inspector.read(CGROUPS).paths):
            raise NotRun("has cgroup v1, whose cpusets lose for good a CPU that goes offline")
        if candidate.settings.config.get("cgroupRoot", "/") not in ("", "/"):
            raise NotRun("has a cgroupRoot of its own, whose cpuset the run could not put back")
        if not candidate.capacity.free - {0}:
            raise NotRun("has no free CPU to take offline")


class ChangedHardware(ScenarioFixture):
    """The change that a scenario makes to its node's hardware."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._resource: str | None = None
        self._pod_cpus = {target: _pod_cpus(target) for target in world.targets}
        world.afterwards(self._put_back)

    def add_huge_pages(self) -> None:
        """Add pages of the smallest size to the last NUMA node that has any memory."""
        memory = HARDWARE.of(self.world.target.inspector.read(HARDWARE)).memory
        number = max(number for number, each in memory.items() if each.total)
        if not (pool := next((each for each in memory[number].huge_pages if each.size <= MORE_BYTES), None)):
            raise NotRun(f"the kernel of {self.world.target.name} has no small huge pages")
        path = f"{SYSTEM}/node/node{number}/hugepages/hugepages-{pool.size // 1024}kB/nr_hugepages"
        self._change(pool.resource, SysfsWrite(path, str(pool.total + MORE_BYTES // pool.size), path, str(pool.total)))

    def take_cpu_offline(self) -> None:
        path = f"{SYSTEM}/cpu/cpu{max(Workloads.of(self.world).snapshot().unreserved_pool)}/online"
        self._change("cpu", SysfsWrite(path, "0", path, "1"))

    def expect_reported(self) -> None:
        """Assert that the Node's capacity is what the kernel now has."""
        if not self._resource:
            raise missing_step("changed the hardware", "a CPU goes offline and the kubelet restarts")
        self.cluster.expect(self.world.target.node, reports("capacity", self._resource, self._amount()))

    def _amount(self) -> int:
        inspector = self.world.target.inspector
        if self._resource == "cpu":
            return int(inspector.shell.run("grep", "-c", "^cpu[0-9]", "/proc/stat"))
        memory = HARDWARE.of(inspector.read(HARDWARE)).memory.values()
        return sum(it.total * it.size for each in memory for it in each.huge_pages if it.resource == self._resource)

    def _change(self, resource: str, write: SysfsWrite) -> None:
        self._resource, kubelet = resource, self.world.target.kubelet
        before = self._amount()
        kubelet.hardware_changed = True
        restart_kubelet(Workloads.of(self.world), lambda control: control.restart(write))
        if self._amount() == before:
            raise NotRun(f"the kernel of {self.world.target.name} did not take {write.value} for {write.path}")

    def _put_back(self) -> None:
        for target, before in self._pod_cpus.items():
            if target.kubelet.hardware_changed:
                target.kubelet.configure({})
            if self._resource:
                target.kubelet.control.revert()
            if (now := _pod_cpus(target)) != before:
                raise SuiteError(f"pods on {target.name} can now have only CPUs {now}, and could have {before}")


def _pod_cpus(target: TargetNode) -> str:
    """Return the cpuset of the cgroup that holds all pods."""
    files = target.inspector.read(CGROUPS)
    paths = (f"/sys/fs/cgroup/{name}/cpuset.cpus.effective" for name in ("kubepods", "kubepods.slice"))
    return next(filter(None, map(files.get, paths)), "")
