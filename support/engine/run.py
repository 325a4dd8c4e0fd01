"""The state that lasts for a whole run: the cluster, the target nodes, and the subjects' run fixtures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from support.bundles.bundle import open_bundle
from support.bundles.cluster import BundleCluster, BundleWorkspace
from support.bundles.target import BundleNode
from support.cluster.api import Cluster
from support.cluster.client.connection import Connection
from support.cluster.pulls import MOST_NODES
from support.cluster.workspace import Workspace
from support.engine.subject import Subject
from support.engine.survey import Program, given_nodes, installed_programs
from support.kube.kinds import Object, name_of
from support.node.target import TargetNode
from support.report.view import NodeView
from support.settings import CoreSettings


def connect(settings: CoreSettings, run_id: str | None = None) -> Workspace:
    """Return a workspace on the cluster, or on the bundle that stands in for one."""
    if settings.bundle:
        return BundleWorkspace(BundleCluster(open_bundle(settings.bundle)), settings, run_id)
    return Workspace(Cluster(Connection(settings.context), settings.timeout_scale), settings, run_id)


def target_of(workspace: Workspace, node: Object, disposable: bool = False, passive: bool = False) -> TargetNode:
    if isinstance(workspace.cluster, BundleCluster):
        return BundleNode(workspace, workspace.cluster.bundle.nodes[name_of(node)])
    return TargetNode(workspace, node, disposable, passive)


@dataclass(frozen=True)
class Survey:
    """The nodes and programs that another process has found, so that this one need not list all nodes and pods."""

    nodes: list[tuple[Object, bool]]  # Each with whether it is disposable.
    programs: Callable[[], list[Program]]


class Run:
    """One run of the suite on a cluster. A passive run only reads: it claims no node and starts nothing."""

    def __init__(
        self, workspace: Workspace, passive: bool = False, survey: Survey | None = None, *, subjects: Sequence[Subject]
    ) -> None:
        self.subjects = subjects
        self.workspace = workspace
        self.cluster = workspace.cluster
        self.settings = workspace.settings
        self.passive = passive
        self._survey = survey
        nodes = survey.nodes if survey else given_nodes(self.cluster, self.settings)
        self.targets = [target_of(workspace, node, disposable, passive) for node, disposable in nodes]
        workspace.pulls.most_nodes = min(MOST_NODES, len(nodes))
        self.versions = {"kubernetes": self.cluster.version}
        self.fixtures: dict[type[RunFixture], RunFixture] = {}
        workspace.check()

    @property
    def is_part(self) -> bool:
        """Whether this is a worker, which may have only some of the given nodes."""
        return self._survey is not None

    def widen(self, nodes: list[tuple[Object, bool]]) -> None:
        """Add those of the nodes that the run does not have yet, and tell its fixtures about them."""
        known = {target.name for target in self.targets}
        unknown = ((node, disposable) for node, disposable in nodes if name_of(node) not in known)
        new = [target_of(self.workspace, node, disposable, self.passive) for node, disposable in unknown]
        self.targets += new
        for fixture in self.fixtures.values():
            fixture.on_nodes_added(new)

    def installed(self, name: str) -> list[Program]:
        return [program for program in self.programs if program.name == name]

    @cached_property
    def programs(self) -> list[Program]:
        wanted = {name for subject in self.subjects for name in subject.programs}
        return self._survey.programs() if self._survey else installed_programs(self.cluster, wanted=wanted)


class RunFixture:
    """A subject's state that outlives a scenario. The sweep removes whatever it creates on the cluster."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.workspace = run.workspace
        self.cluster = run.cluster

    @classmethod
    def of(cls, run: Run) -> Self:
        fixture = run.fixtures.get(cls)
        if not isinstance(fixture, cls):
            fixture = run.fixtures[cls] = cls(run)
        return fixture

    def before_scenario(self, needs: Sequence[object]) -> None:
        """Stop whatever the next scenario does not need. Called before each scenario, with its `Need` objects."""

    def on_nodes_added(self, targets: list[TargetNode]) -> None:
        """Take note of nodes that were added to the run. Must make no API request."""

    def views(self) -> list[NodeView]:
        """Return pictures of nodes for the report. Must make no API request."""
        return []
