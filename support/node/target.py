"""A target node: one that the run may use. Each fact about it is fetched on first use."""

from contextlib import suppress
from functools import cached_property

from support.cluster.api import ApiError
from support.cluster.workspace import Workspace
from support.cpu.topology import Topology
from support.errors import BadInput, NoInspector, NotCaptured, SuiteError
from support.kube.kinds import Object
from support.kube.nodes import hardware_of, ready_condition, with_conditions
from support.node.api_node import ApiNode
from support.node.cpus import NodeCpus
from support.node.inspector import TOPOLOGY, Inspector
from support.node.kubelet import NodeKubelet
from support.node.parts import Part
from support.node.probe import AnyProbe
from support.node.reading import PROBES, Reading, reading_of


class OnlyARunCanTell(Exception):
    """The answer needs an inspector pod, and none may be started on a passive node."""


class TargetNode(ApiNode):
    """A node that the run may use, with its lease, kubelet and CPUs. If `passive`, nothing is started or changed."""

    def __init__(self, workspace: Workspace, node: Object, disposable: bool, passive: bool = False) -> None:
        super().__init__(workspace, node, passive)
        self.disposable = disposable
        self.kubelet = NodeKubelet(self, lambda: self.inspector)
        self.cpus = NodeCpus(self, self.kubelet, lambda: self.inspector)
        self.no_inspector: str | None = None  # Why it did not start, if it has had its try.
        self._has_made_inspector = False

    @property
    def lacks(self) -> frozenset[Part]:
        """What cannot be known of the node. Only one in a bundle lacks anything."""
        return frozenset()

    def require(self, part: Part) -> None:
        if part in self.lacks:
            raise NotCaptured(part.value)

    def claim(self) -> None:
        """Take the node's lease, and drop the cached kubelet settings, which another run may have changed."""
        if not self.leased:
            self.take_lease()
            if not self.passive:
                self.kubelet.forget_settings(original_too=True)

    @property
    def in_use(self) -> bool:
        """Whether the run has claimed the node or made an inspector for it."""
        return self.leased or self._has_made_inspector

    def is_down(self) -> bool:
        """Return whether a node that has failed the run is still unable to remove the run's pods."""
        with suppress(SuiteError):  # It may be back.
            if self.lost:
                self.kubelet.ask(retry_seconds=0)
            if self.no_inspector:
                self.refresh()
        return bool(self.lost or (self.no_inspector and not ready_condition(self.node)))

    @cached_property
    def inspector(self) -> Inspector:
        """The pod that reads the node, started on first use. It needs no lease, so it works beside another run.

        Raises NoInspector if it does not start. It gets one try in a run, so that no later scenario waits for it.
        """
        if self.passive:
            raise OnlyARunCanTell
        if self.no_inspector:
            raise NoInspector(self.no_inspector)
        self._has_made_inspector = True
        try:
            return Inspector(self.workspace, self.name)
        except (ApiError, BadInput):
            raise
        except SuiteError as error:
            self.refresh()
            if ready_condition(self.node):
                self.kubelet.ask()  # If the kubelet is dead, that is the cause.
            self.no_inspector = with_conditions(f"cannot start the inspector: {error}", self.node)
            raise NoInspector(self.no_inspector) from None

    def dismiss_inspector(self) -> None:
        """Delete the inspector of a node that is not to be read again. The sweep waits until it is gone."""
        if inspector := vars(self).pop("inspector", None):
            inspector.shell.close()
            with suppress(ApiError):  # The sweep tries again.
                self.cluster.delete(inspector.pod)

    @cached_property
    def topology(self) -> Topology:
        return TOPOLOGY.of(self.inspector.machine)

    def read(self, *probes: AnyProbe) -> Reading:
        """Read the node's pods, containers, threads, interrupts, hardware and kubelet, and run these probes too."""
        inspector, pods = self.inspector, self.pods()
        files = inspector.read(*PROBES, *probes)
        install, root = inspector.kubelet, inspector.checkpoint_folder
        return reading_of(self.node, pods, files, self.kubelet.settings, install, root, self.workspace.owns)

    def hardware(self) -> dict[str, str]:
        """Return what is known of the node's hardware, without asking the cluster."""
        return hardware_of(self.node) | (self.topology.summary() if "topology" in vars(self) else {})
