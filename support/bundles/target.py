"""A target node that is in a bundle. Its inspector and its kubelet answer from there."""

from dataclasses import replace
from functools import cached_property
from typing import NoReturn

from support.bundles.damage import obstacle_of
from support.bundles.source import NodeSource
from support.cluster.workspace import Workspace
from support.cpu.allocation import NodeSnapshot
from support.cpu.cpulist import Cpus
from support.errors import NotCaptured, NotRun, SuiteError
from support.kube.kinds import Object
from support.kube.nodes import hardware_of
from support.kubelet.settings import KubeletSettings
from support.node.cpus import NodeCpus
from support.node.files import NodeFiles
from support.node.inspector import Inspector
from support.node.kubelet import NodeKubelet
from support.node.parts import Part
from support.node.probe import AnyProbe
from support.node.reading import Reading
from support.node.target import TargetNode
from support.node.tuning import Tuning


class _Inspector(Inspector):
    def __init__(self, name: str, source: NodeSource) -> None:
        self.node, self._source = name, source

    def __getattr__(self, name: str) -> NoReturn:
        raise NotCaptured("a shell on the node") if name == "shell" else AttributeError(name)

    @property
    def machine(self) -> NodeFiles:  # It is not kept, since it has the whole reading.
        return self._source.files()

    def kubelet_log(self) -> str:
        return ""

    def read(self, *probes: AnyProbe) -> NodeFiles:
        return self._source.files(*probes)

    def text(self, path: str) -> str:
        return self._source.text(path)

    def tuning(self, *queries: str) -> Tuning:
        return self._source.tuning(*queries)


class _Kubelet(NodeKubelet):
    def __init__(self, node: "BundleNode") -> None:
        super().__init__(node, lambda: node.inspector)
        self._source = node.source

    def ask(self, retry_seconds: float | None = None) -> Object:
        return self.settings.config

    @property
    def original_summary(self) -> dict[str, str]:
        return self.settings.summary()

    @property
    def settings(self) -> KubeletSettings:
        return self._source.settings


class _Cpus(NodeCpus):
    def __init__(self, node: "BundleNode") -> None:
        super().__init__(node, node.kubelet, lambda: node.inspector)
        self._source = node.source

    def snapshot(self, pods: list[Object] | None = None) -> NodeSnapshot:
        return self._source.reading().as_snapshot()

    def held_by_others(self) -> Cpus:
        return self._source.reading().held_by_others

    @property
    def reconcile_deadline(self) -> float:
        return 0

    def settle(self) -> None:
        """No earlier scenario has left a pod."""


class BundleNode(TargetNode):
    """A node as it was when the bundle was taken. Nothing can be started or changed on it."""

    def __init__(self, workspace: Workspace, source: NodeSource) -> None:
        super().__init__(workspace, source.node, disposable=False)
        self.source = source
        self.kubelet = _Kubelet(self)
        self.cpus = _Cpus(self)

    @cached_property
    def inspector(self) -> Inspector:
        return _Inspector(self.name, self.source)

    @property
    def lacks(self) -> frozenset[Part]:
        return self.source.lacks

    @cached_property
    def flaw(self) -> str | None:
        """Why nothing can be judged of the node, in words that follow its name."""
        try:
            _ = self.source.lacks
        except (NotRun, SuiteError) as error:
            return obstacle_of(error)
        return None

    def hardware(self) -> dict[str, str]:
        found = {} if Part.NODE in self.lacks else hardware_of(self.node)
        found |= self.topology.summary() if "topology" in vars(self) else {}
        return {name: value for name, value in found.items() if name != "NUMA nodes" or Part.NUMA not in self.lacks}

    def pods(self) -> list[Object]:
        return self.source.pods()

    def read(self, *probes: AnyProbe) -> Reading:
        return replace(self.source.reading(*probes), before=self.source.reading_before(*probes))
