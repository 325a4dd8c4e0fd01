"""What a scenario needs before its first step. Each step declares its own, from its arguments alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from support.cluster.permissions import lacking
from support.cpu.capacity import CpuCapacity
from support.engine.run import Run
from support.errors import NodeLacks, NotRun
from support.kube.kinds import Object, labels_of
from support.kubelet.admission import allocatable_cpu, left_by
from support.kubelet.requirement import KubeletRequirement
from support.kubelet.settings import WHOLE_CORES, KubeletSettings
from support.node.target import TargetNode

N = TypeVar("N", bound="Need")
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
CONSENT = "is not disposable"


class Need:
    """A precondition of a scenario.

    Each check raises NotRun with what is missing. The message of a node check must read as a sentence after the node's
    name. A need that also sets something up has the method of `world.Provider`.
    """

    def check_cluster(self, run: Run) -> None:
        """Raise NotRun if the cluster cannot meet the need. Must change nothing."""

    def check_applies(self, run: Run, target: TargetNode) -> None:
        """Raise DoesNotApply if the scenario is not meant for the node. Must not ask or inspect the node."""

    def tolerates(self, taint: Object) -> bool | None:
        """Return whether the pods that the step starts tolerate the taint by themselves. None if it starts none."""
        return None

    def requirement(self, target: TargetNode) -> KubeletRequirement:
        """Return the kubelet settings that the step implies. Settings that a scenario states take precedence."""
        return KubeletRequirement()

    def check_harmless(self, settings: KubeletSettings, needs: Sequence["Need"]) -> None:
        """Raise NotRun if the scenario could harm a node that is not disposable. Must not inspect the node."""

    def check_node(self, candidate: "Candidate") -> None:
        """Raise NotRun if the candidate cannot meet the need. Must change nothing, but may inspect the node."""


@dataclass(frozen=True)
class Candidate:
    """A node that is considered for a scenario, with the kubelet settings that it would have during the scenario."""

    run: Run
    target: TargetNode
    needs: Sequence[Need]
    changes: Object | None  # Changes to the original kubelet settings, or None if the present settings fit.

    @property
    def settings(self) -> KubeletSettings:
        return (
            self.target.kubelet.settings
            if self.changes is None
            else self.target.kubelet.original_settings.changed(self.changes)
        )

    @cached_property
    def capacity(self) -> CpuCapacity:
        topology, settings = self.target.topology, self.settings
        left = int(left_by(self.target.other_pods(), {"cpu": allocatable_cpu(topology, settings)})["cpu"] * 1000)
        whole_cores_only = WHOLE_CORES in settings.options
        return CpuCapacity(
            topology, settings.reserved(topology), self.target.cpus.held_by_others(), whole_cores_only, left
        )

    def all(self, kind: type[N]) -> list[N]:
        return [need for need in self.needs if isinstance(need, kind)]


class Passive(Need):
    """A need that starts and changes nothing, so that a scenario which only reads stays one."""


BUNDLED = Passive()  # The scenario is one of the suite's own, which `as_is` may excuse.
OWN_SETTINGS = Passive()  # The kubelet differs from its owner's settings only as far as the scenario asks.


class Audit(Passive):
    """Declares that the scenario examines what is already on a node, using only the inspector."""


@dataclass(frozen=True)
class KubeletWith(Need):
    """Kubelet settings that a scenario states explicitly."""

    wanted: KubeletRequirement


@dataclass(frozen=True)
class Nodes(Passive):
    """The number of nodes for a scenario: as many as fit, within these bounds. The default is one node."""

    least: int
    most: int


EVERY_NODE = Nodes(1, 1_000_000)


@dataclass(frozen=True)
class EachGivenNode(Nodes):
    """Has each step run once for each given node. If a node cannot take part, the scenario does not pass."""

    least: int = EVERY_NODE.least
    most: int = EVERY_NODE.most


@dataclass(frozen=True)
class Consent(Need):
    """A need for disposable nodes, because the scenario disrupts them."""

    action: str

    def check_node(self, candidate: Candidate) -> None:
        if not candidate.target.disposable:
            raise NotRun(f"{CONSENT}, and the scenario {self.action}")


@dataclass(frozen=True)
class KubeletRestart(Consent):
    """A need for disposable nodes, because the scenario restarts their kubelets."""

    action: str = "restarts its kubelet"


@dataclass(frozen=True)
class HostChange(KubeletRestart):
    """A need for the setting `may_reboot`, which being disposable does not imply."""

    def check_cluster(self, run: Run) -> None:
        if not run.settings.may_reboot:
            raise NotRun(f"the scenario takes a disposable node and {self.action}; allow that with -D may_reboot=yes")

    def check_node(self, candidate: Candidate) -> None:
        super().check_node(candidate)
        if CONTROL_PLANE in labels_of(candidate.target.node):
            raise NotRun(f"runs the control plane, and the scenario {self.action}")


@dataclass(frozen=True)
class Condition(Passive):
    """A property that the node must already have, because the suite cannot supply it."""

    lack: str
    present: Callable[[Candidate], bool]
    inherent: bool = False  # It is a matter of hardware or settings, and not of what runs on the node just now.

    def check_node(self, candidate: Candidate) -> None:
        if not self.present(candidate):
            raise (NodeLacks if self.inherent else NotRun)(self.lack)


@dataclass(frozen=True, eq=False)
class Permission(Passive):
    """Requires what an RBAC rule allows. A subject lists the rule among its `optional_permissions`."""

    rule: Object

    def check_cluster(self, run: Run) -> None:
        if missing := list(lacking(run.cluster, self.rule)):
            raise NotRun(f"your credentials lack {missing[0]}")


class Systemd(Need):
    """The need for a node whose kubelet is a service of systemd."""

    def check_node(self, candidate: Candidate) -> None:
        if not (candidate.target.inspector.kubelet and candidate.target.inspector.kubelet.unit):
            raise NotRun("has no kubelet that is a systemd service of its own")


class AboutLabelling(Need):
    """The base of the needs that test a controller which labels nodes.

    An event that takes a node's labels must leave it to that controller to restore them.
    """


def is_for_each_node(needs: Sequence[Need]) -> bool:
    return any(isinstance(need, EachGivenNode) for need in needs)


def only_reads(needs: Sequence[Need]) -> bool:
    """Return whether the scenario is an audit whose other needs only choose nodes."""
    return any(isinstance(need, Audit) for need in needs) and all(isinstance(need, Passive) for need in needs)
