"""The NFD master under test: the cluster's own if it has one, or else one that the run starts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from support.cluster.definitions import define
from support.cluster.permissions import READ, permit
from support.cluster.pods import await_tool, create
from support.engine.needs import AboutLabelling, Candidate
from support.engine.run import Run, RunFixture
from support.engine.survey import Program
from support.engine.world import World
from support.errors import NotRun
from support.kube import kinds
from support.kube.kinds import Object, name_of
from support.kube.nfd_keys import bears_nfd
from support.node.record import record_change
from support.node.target import TargetNode
from support.subjects.nfd.installation import NAME_LABEL, Installation
from support.subjects.nfd.kinds import FEATURE_GROUP, FEATURE_RULE, NODE_FEATURE
from support.subjects.nfd.programs import CONFIG_FOLDER, Programs
from support.subjects.nfd.settings import NfdSettings
from support.subjects.nfd.versions import Versions

LEASE = "the NFD master"
USUAL_FLAGS = {"enable-taints": "true", "feature-gates": "NodeFeatureGroupAPI=true"}
LONGEST_LABEL_VALUE = 63
OWN_NAMESPACE = "the run's namespace"  # A placeholder in a config, replaced by a selector for that namespace.


@dataclass(frozen=True)
class NfdMaster(AboutLabelling):
    """The need for an NFD master. One that the run starts gets these flags and this config."""

    own_for: str | None = None  # Why an installed master will not do.
    taints: bool = False
    flags: dict[str, str] = field(default_factory=dict)
    config: Object = field(default_factory=dict)
    one_at_a_time: ClassVar[bool] = True

    def check_cluster(self, run: Run) -> None:
        master = Master.of(run)
        if other := run.workspace.leases.other_holder(LEASE):
            raise NotRun(f"run {other} is testing NFD, and one master serves the whole cluster")
        if not master.installed:
            NfdSettings.of(run.settings).image_for("nfd-master")
            if master.obstacle:
                raise NotRun(f"NFD has no master here, and one of the run's own would act on {master.obstacle}")
        elif self.own_for:
            raise NotRun(f"NFD is installed, and the scenario needs one of its own, {self.own_for}; use the lab")
        elif not Installation.of(run).master_config.publishes:
            raise NotRun("the installed nfd-master has noPublish, so it changes no node")
        elif self.taints and not Installation.of(run).master_config.sets_taints:
            raise NotRun("the installed nfd-master does not set taints; that takes its flag -enable-taints")

    def check_node(self, candidate: Candidate) -> None:
        if len(candidate.target.name) > LONGEST_LABEL_VALUE:
            raise NotRun("has a name too long for the label by which NFD finds a node's features")

    def provide(self, world: World) -> None:
        needs = world.candidates[0].all(NfdMaster)
        if self is needs[0]:
            flags = USUAL_FLAGS | {name: value for need in needs for name, value in need.flags.items()}
            config = {name: value for need in needs for name, value in need.config.items()}
            Master.of(world.run).serve(world, flags, config)


class Master(RunFixture):
    """The NFD master that serves the run: the installed one, or a pod that the run starts and reuses."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.installed: Program | None = Installation.of(run).master
        self._pod: Object | None = None
        self._setup: tuple[dict[str, str], Object] = ({}, {})
        self._newcomers: list[TargetNode] = []  # Nodes that the run got after its master had started.

    @cached_property
    def obstacle(self) -> str | None:
        """What a removed or half-installed NFD has left that the run's own master would act on, or None.

        It is first read, and cached, before the run creates any NFD object.
        """
        for kind in (NODE_FEATURE, FEATURE_RULE):
            if found := next(self.cluster.each(kind), None):
                return f"somebody else's {kind.name} {name_of(found)}"
        return _left_labels(self.run.targets)

    def on_nodes_added(self, targets: list[TargetNode]) -> None:
        self._newcomers += targets
        if "obstacle" in vars(self):
            self.obstacle = self.obstacle or _left_labels(targets)

    def serve(self, world: World, flags: dict[str, str], config: Object) -> None:
        """Take the lease on the NFD master and, if none is installed, run one with these flags and this config.

        It does not wait for the master to start, so that a worker can start meanwhile.
        """
        try:
            self.workspace.leases.acquire(LEASE)
        except NotRun as refusal:
            raise NotRun(f"{LEASE} {refusal}") from None
        world.attachments["nfd-master.log"] = self._log
        if self.installed:
            Versions.of(self.run).report_installed("nfd-master")
            return
        Versions.of(self.run).report_own()
        for target in world.targets:
            record_change(self.cluster, target.node, self.workspace.id, nfd_master=True)
        if not self._pod or self._setup != (flags, config):
            self._setup = (flags, config)
            self.start_anew(world.target.name)
        elif self._newcomers:
            Programs.of(self.run).grant(self._pod["spec"]["serviceAccountName"], [_may_change(self._newcomers)])
        self._newcomers = []

    def start_anew(self, node: str) -> None:
        """Start the run's own master on this node, after deleting the previous one."""
        if self._pod:
            self.cluster.remove(self._pod)
            self._pod = None
        define(self.workspace, NODE_FEATURE, FEATURE_RULE, FEATURE_GROUP, with_status=(FEATURE_GROUP,))
        flags, config = self._setup
        programs = Programs.of(self.run)
        account = programs.account("nfd-master", self._permissions())
        files = {"nfd-master.conf": self._resolved(config)}
        mounts = {CONFIG_FOLDER: programs.config_volume(files, self.workspace.create)} if config else {}
        arguments = [f"-{name}={value}" for name, value in flags.items()]
        self._pod = create(self.workspace, programs.pod("nfd-master", node, account, arguments, mounts))

    def await_start(self) -> None:
        if self._pod and self._pod["status"]["phase"] == "Pending":
            self._pod = await_tool(self.workspace, self._pod)
            Versions.of(self.run).report_own(self._pod)

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._resolved(item) for key, item in value.items()}
        if value == OWN_NAMESPACE:
            return {"matchLabels": {NAME_LABEL: self.workspace.namespace}}
        return value

    def _permissions(self) -> list[Object]:
        """Return the master's RBAC rules, which let it change only the run's target nodes."""
        return [
            permit("", "nodes", "get list"),
            _may_change(self.run.targets),
            permit("", "namespaces", "list watch"),
            permit(NODE_FEATURE.group, "nodefeatures nodefeaturerules nodefeaturegroups", READ),
            permit(NODE_FEATURE.group, "nodefeaturegroups/status", "update"),
        ]

    def _log(self) -> str:
        pod = self.cluster.get(kinds.POD, self.installed.pod, self.installed.namespace) if self.installed else self._pod
        return self.cluster.logs(pod) if pod else ""


def _may_change(targets: list[TargetNode]) -> Object:
    return permit("", "nodes nodes/status", "patch", [target.name for target in targets])


def _left_labels(targets: list[TargetNode]) -> str | None:
    return next(
        (f"the labels that an earlier NFD left on {target.name}" for target in targets if bears_nfd(target.node)), None
    )
