"""Which containers have which of a node's CPUs, according to its kernel and to whoever pins them."""

from collections.abc import Callable, Collection, Sequence

from support.cpu.allocation import NodeSnapshot, RunningContainer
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
from support.node.pinners import PINNERS, running_plugin, with_grants


def snapshot_of(
    node: str,
    topology: Topology,
    settings: KubeletSettings,
    pods: list[Object],
    files: NodeFiles,
    assignments: Assignments,
    ours: Callable[[Object], bool],
    held_by_others: Cpus,
    runs: Callable[[list[RunningContainer]], Sequence[RunningContainer]] = list,
) -> NodeSnapshot:
    """`runs` returns those of the containers that have not ended while the node was being read."""
    static = settings.policy == "static"
    running = runs(list(running_containers(pods, files, assignments, static, ours)))
    containers = with_grants(running, pods, files, assignments, settings, topology)
    unexamined = tuple(unexamined_of(pods, containers, static or bool(running_plugin(files)), ours))
    reserved, by_list = settings.reserved(topology), bool(settings.reserved_list)
    return NodeSnapshot(node, topology, reserved, containers, held_by_others, by_list, unexamined)


def assigned_to_others(assignments: Assignments, own_pods: Collection[str]) -> Cpus:
    theirs = (containers for pod, containers in assignments.items() if pod not in own_pods)
    return union(cpus for containers in theirs for cpus in containers.values())


def checked_assignments(node: str, files: NodeFiles, folder: str, static: bool) -> tuple[Assignments, str | None]:
    """Return the checkpoint's assignments, and its flaw if the static policy needs it and it is unusable.

    Raises SuiteError if the static policy has no checkpoint.
    """
    if static and files.get(f"{folder}/{CpuCheckpoint.file}") is None:
        raise _missing_checkpoint(node, folder)
    try:
        checkpoint = CpuCheckpoint.read(files, folder)
    except UnusableCheckpoint as error:
        return {}, str(error) if static else None
    return checkpoint.entries if checkpoint else {}, None


def _missing_checkpoint(node: str, folder: str) -> SuiteError:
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

    def snapshot(self, pods: list[Object] | None = None) -> NodeSnapshot:
        """Read the containers of these pods, or else of all that the node has now."""
        pods = self._node.pods() if pods is None else pods
        files, assignments = self._read()
        settings, ours = self._kubelet.settings, self._node.workspace.owns
        topology, theirs = self._topology, self._of_others(assignments)
        return snapshot_of(self._node.name, topology, settings, pods, files, assignments, ours, theirs)

    def shared_pool(self) -> Cpus:
        """Return the CPUs that the kubelet intends for unpinned containers, as of the latest reading."""
        if self._kubelet.settings.policy != "static":
            return self._topology.online
        files = self.last_reading or self._read()[0]
        folder = self._inspector().checkpoint_folder
        if not (checkpoint := CpuCheckpoint.read(files, folder)):
            raise _missing_checkpoint(self._node.name, folder)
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
        files = self.last_reading = self._inspector().read(CGROUPS, PINNERS)
        folder = self._inspector().checkpoint_folder
        static = self._kubelet.settings.policy == "static"
        assignments, flaw = checked_assignments(self._node.name, files, folder, static)
        if flaw:
            raise SuiteError(f"on {self._node.name}, {flaw}")
        return files, assignments

    def _of_others(self, assignments: Assignments) -> Cpus:
        return assigned_to_others(assignments, self._node.workspace.uids)
