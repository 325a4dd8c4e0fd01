"""Upgrades a node's kubelet under running pods, to a program that its owner has put on the node."""

from dataclasses import dataclass

from support.engine.bystanders import bystanders, require_dispensable, require_still_dispensable
from support.engine.needs import Candidate, HostChange
from support.engine.run import Run
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun, SuiteError
from support.kube.nodes import versions_of
from support.kube.versions import Version, parse_version, release_of
from support.node.inspector import ON_NODE
from support.node.kubelet_host import KUBELET_HOST
from support.node.target import TargetNode
from support.subjects.host.settings import HostSettings
from support.workloads.containers import Workloads
from support.workloads.disturbances import restart_kubelet


@dataclass(frozen=True)
class Upgrade(HostChange):
    """The need for a node with a newer kubelet at hand. An upgrade may restart every container on it."""

    action: str = "upgrades its kubelet"

    def check_cluster(self, run: Run) -> None:
        super().check_cluster(run)
        if not HostSettings.of(run.settings).next_kubelet:
            raise NotRun("there is no kubelet to upgrade to: put one on the node, and set -D next_kubelet=PATH")

    def check_node(self, candidate: Candidate) -> None:
        super().check_node(candidate)
        target = candidate.target
        require_dispensable(target.cluster, bystanders(target), self.action)
        _program_of(target)
        old, new, api = candidate.settings.version, _next_version(target), parse_version(target.cluster.version)
        offered = "has kubelet {}.{}.{} to upgrade to".format(*new)
        if new <= old:
            raise NotRun(f"{offered}, which is no newer than its own")
        if new[:2] > api[:2]:
            raise NotRun(f"{offered}, which is newer than the API server. Upgrade the control plane first")

    def provide(self, world: World) -> None:
        UpgradedKubelet.of(world)


def _next_kubelet(target: TargetNode) -> str:
    return HostSettings.of(target.workspace.settings).next_kubelet or ""


def _next_version(target: TargetNode) -> Version:
    path = _next_kubelet(target)
    said = target.inspector.shell.run("sh", "-c", '"$@" 2>&1 || true', "sh", *ON_NODE, path, "--version")
    if not (said.startswith("Kubernetes ") and (version := release_of(said.removeprefix("Kubernetes ")))):
        raise NotRun(f"has no kubelet at {path}: {said.strip()[:200]}")
    return version


def _program_of(target: TargetNode) -> str:
    host = KUBELET_HOST.of(target.inspector.read(KUBELET_HOST))
    if not (host and host.program):
        raise NotRun("has a kubelet whose program was not found")
    if host.replaced_by is not None:
        raise NotRun(f"has another program at {host.program} than the kubelet that runs, which could not be put back")
    return host.program


class UpgradedKubelet(ScenarioFixture):
    """The node gets its own kubelet back when the scenario's pods have gone."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._was: str | None = None
        world.afterwards(self._put_back)

    def upgrade(self) -> None:
        target = self.world.target
        if self._was:
            raise SuiteError(f"the scenario has upgraded the kubelet of {target.name} already")
        require_still_dispensable(target, Upgrade.action)
        program, wanted = _program_of(target), _next_version(target)
        self._was = self._version()
        restart_kubelet(Workloads.of(self.world), lambda control: control.upgrade(program, _next_kubelet(target)))
        target.kubelet.forget_settings()
        if parse_version(found := self._version()) != wanted:
            raise SuiteError(f"{target.name} runs kubelet {found}, and not that at {_next_kubelet(target)}")

    def _version(self) -> str:
        self.world.target.refresh()
        return versions_of(self.world.target.node)["kubelet"]

    def _put_back(self) -> None:
        if self._was and self._version() != self._was:
            self.world.target.kubelet.configure({})
            if (found := self._version()) != self._was:
                raise SuiteError(f"{self.world.target.name} still runs kubelet {found}, and had {self._was}")
            self.world.target.kubelet.forget_settings()
