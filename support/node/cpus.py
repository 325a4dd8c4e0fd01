"""Which containers have which of a node's CPUs, according to its kernel and the kubelet's checkpoint."""

from collections.abc import Callable, Collection

from support.cpu.allocation import NodeSnapshot
from support.cpu.cpulist import Cpus, union
from support.cpu.topology import Topology
from support.deadlines import Wait, attempts
from support.errors import SuiteError
from support.kube.kinds import Object
from support.kubelet.checkpoints import Assignments, CpuCheckpoint, UnusableCheckpoint
from support.kubelet.settings import KubeletSettings
from support.node.api_node import ApiNode
from support.node.cgroups import CGROUPS
from support.node.containers import running_containers, unexamined_of
from support.node.files import NodeFiles
from support.node.inspector import TOPOLOGY, Inspector
from support.node.kubelet import NodeKubelet


def snapshot_of(
    node: str,
    topology: Topology,
    settings: KubeletSettings,
    pods: list[Object],
    files: NodeFiles,
    assignments: Assignments,
    ours: Callable[[Object], bool],
    held_by_others: Cpus,
) -> NodeSnapshot:
    static = settings.policy == "static"
    containers = tuple(running_containers(pods, files, assignments, static, ours))
    unexamined = tuple(unexamined_of(pods, containers, static, ours))
    reserved, by_list = settings.reserved(topology), bool(settings.reserved_list)
    return NodeSnapshot(node, topology, reserved, containers, held_by_others, by_list, unexamined)


def assigned_to_others(assignments: Assignments, own_pods: Collection[str]) -> Cpus:
    theirs = (containers for pod, containers in assignments.items() if pod not in own_pods)
    return union(cpus for containers in theirs for cpus in containers.values())


def missing_checkpoint(node: str, folder: str) -> SuiteError:
    return SuiteError(f"the kubelet of {node} has the static policy, but no {folder}/cpu_manager_state")


class NodeCpus:
    """Reads how one node's CPUs are assigned to containers."""

    def __init__(self, node: ApiNode, kubelet: NodeKubelet, inspector: Callable[[], Inspector]) -> None:
        self.last_reading: NodeFiles | None = None
        self._node = node
        self._kubelet = kubelet
        self._inspector = inspector

    @property
    def _topology(self) -> Topology:
        return TOPOLOGY.of(self._inspector().machine)

    def snapshot(self) -> NodeSnapshot:
        pods = self._node.pods()
        files, assignments = self._read()
        settings, ours = self._kubelet.settings, self._node.workspace.owns
        theirs = self._of_others(assignments)
        return snapshot_of(self._node.name, self._topology, settings, pods, files, assignments, ours, theirs)

    def shared_pool(self) -> Cpus:
        """Return the CPUs that the kubelet intends for unpinned containers, as of the latest reading."""
        if self._kubelet.settings.policy != "static":
            return self._topology.online
        files = self.last_reading or self._read()[0]
        folder = self._inspector().checkpoint_folder
        if not (checkpoint := CpuCheckpoint.read(files, folder)):
            raise missing_checkpoint(self._node.name, folder)
        return checkpoint.default_cpu_set

    def held_by_others(self) -> Cpus:
        """Return the CPUs that the kubelet's checkpoint assigns to pods other than this run's."""
        return self._of_others(self._read()[1])

    @property
    def reconcile_deadline(self) -> float:
        return 2 * self._kubelet.settings.reconcile_seconds + self._node.cluster.seconds(Wait.RECONCILE)

    def settle(self) -> None:
        """Wait until the pods of earlier scenarios are gone and the kubelet has released their CPUs."""
        self._node.await_departures()
        if self._kubelet.settings.minor < 32:
            # This kubelet releases its latest pod's CPUs only when it admits the next pod, before pinning that one.
            return
        with self._node.cluster.timing(Wait.RECONCILE):
            for _ in attempts(self.reconcile_deadline):
                if self._node.workspace.uids.isdisjoint(self._read()[1]):
                    return
        raise SuiteError(
            f"the kubelet of {self._node.name} still holds CPUs for the deleted pods of an earlier scenario"
        )

    def _read(self) -> tuple[NodeFiles, Assignments]:
        files = self.last_reading = self._inspector().read(CGROUPS)
        folder = self._inspector().checkpoint_folder
        static = self._kubelet.settings.policy == "static"
        try:
            if not (checkpoint := CpuCheckpoint.read(files, folder)) and static:
                raise missing_checkpoint(self._node.name, folder)
            return files, checkpoint.entries if checkpoint else {}
        except UnusableCheckpoint as error:
            if static:
                raise SuiteError(f"on {self._node.name}, {error}") from None
            return files, {}

    def _of_others(self, assignments: Assignments) -> Cpus:
        return assigned_to_others(assignments, self._node.workspace.uids)
