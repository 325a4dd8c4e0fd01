"""One node of a bundle, as the rest of the suite sees it. Each kind of bundle supplies these."""

from typing import Protocol

from support.kube.kinds import Object
from support.kubelet.settings import KubeletSettings
from support.node.files import NodeFiles
from support.node.parts import Part
from support.node.probe import AnyProbe
from support.node.reading import Reading
from support.node.tuning import Tuning


class NodeSource(Protocol):
    """Any member raises NotCaptured for what the bundle lacks. All but `node` raise SuiteError if it is damaged."""

    @property
    def node(self) -> Object:
        """The Node object. If the bundle lacks it, one with the name and the versions that the files tell."""

    @property
    def lacks(self) -> frozenset[Part]: ...

    @property
    def settings(self) -> KubeletSettings: ...

    @property
    def has_only_isolated_cpus(self) -> bool:
        """Whether no pinned container is known, and the CPUs that the kernel isolates stand in for one."""

    def pods(self) -> list[Object]: ...

    def files(self, *probes: AnyProbe) -> NodeFiles: ...

    def reading(self, *probes: AnyProbe) -> Reading: ...

    def reading_before(self, *probes: AnyProbe) -> Reading | None:
        """Return the earlier of two readings, which only a finding needs. `reading` comes without it."""

    def text(self, path: str) -> str:
        """Return the text of one file of the node."""

    def tuning(self, *queries: str) -> Tuning:
        """Return as much of the answer to these queries as the bundle has."""
