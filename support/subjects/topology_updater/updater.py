"""The topology updater under test: the one that already publishes for a node, or else one that the run starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from support.cluster import openshift
from support.cluster.definitions import define
from support.cluster.permissions import READ, permit
from support.cluster.pods import UNPRIVILEGED, await_tool, create, is_running
from support.engine.needs import Candidate, Need
from support.engine.run import Run, RunFixture
from support.engine.world import World
from support.errors import NotRun
from support.kube import kinds
from support.kube.kinds import Object
from support.node.record import record_change
from support.node.target import TargetNode
from support.subjects.nfd.e2e_config import load_e2e_config
from support.subjects.nfd.installed_updaters import UPDATER, InstalledUpdaters
from support.subjects.nfd.kinds import RESOURCE_TOPOLOGY
from support.subjects.nfd.programs import CONFIG_FOLDER, Programs, host_path
from support.subjects.nfd.settings import NfdSettings
from support.subjects.nfd.versions import Versions

USUAL_FLAGS = {"sleep-interval": "2s"}
STATE_FOLDER = "/host-var/lib/kubelet"
AS_ROOT = UNPRIVILEGED | {"runAsNonRoot": False, "runAsUser": 0, "readOnlyRootFilesystem": True}
# A startup probe. An updater with no timer must be watching the kubelet before a pod arrives, and it is
# watching once /healthz answers.
ANSWERS = {
    "httpGet": {"path": "/healthz", "port": 8080},
    "periodSeconds": 1,
    "timeoutSeconds": 5,
    "failureThreshold": 180,
}


@dataclass(frozen=True)
class TopologyUpdater(Need):
    """The need for a topology updater on the node. One that the run starts gets these flags and this config."""

    own_for: str | None = None  # Why an installed updater will not do.
    flags: dict[str, str] = field(default_factory=dict)
    config: Object = field(default_factory=dict)

    def check_node(self, candidate: Candidate) -> None:
        if not InstalledUpdaters.of(candidate.run).cover(candidate.target):
            NfdSettings.of(candidate.run.settings).image_for(UPDATER)
            if self.flags.get("sleep-interval") == "0":
                Versions.of(candidate.run).require(None, (0, 18), "the updater's health endpoint")
            return
        if self.own_for:
            raise NotRun(f"has a topology updater, and the scenario needs one of its own, {self.own_for}")
        if candidate.changes is not None or candidate.target.kubelet.changes:
            raise NotRun("has a topology updater, which would not notice the kubelet settings that the run changes")

    def provide(self, world: World) -> None:
        Updaters.of(world.run).serve(world, self)


class OwnUpdater(Need):
    """The need for a node without an installed updater, so that the run may restart its own."""

    def check_node(self, candidate: Candidate) -> None:
        if InstalledUpdaters.of(candidate.run).cover(candidate.target):
            raise NotRun("has a topology updater, and the scenario needs one of its own, to restart it")


class Updaters(RunFixture):
    """The topology updaters of the run's nodes. Those that the run starts are reused while their setup fits."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._running: dict[TargetNode, tuple[Object, object]] = {}

    def before_scenario(self, needs: Sequence[object]) -> None:
        if not any(isinstance(need, TopologyUpdater) for need in needs):
            for target in list(self._running):
                self._stop(target)

    def serve(self, world: World, need: TopologyUpdater) -> None:
        target = world.target
        if InstalledUpdaters.of(self.run).cover(target):
            Versions.of(self.run).report_installed(UPDATER, [target])
            return
        setup = (need, target.kubelet.restarts)  # An updater reads what is allocatable only once.
        if target in self._running and self._running[target][1] != setup:
            self._stop(target)
        if target not in self._running:
            record_change(self.cluster, target.node, self.workspace.id, resource_topology=True)
            define(self.workspace, RESOURCE_TOPOLOGY)
            manifest = self._manifest(target, need)
            self._running[target] = (create(self.workspace, manifest), setup)
        pod = self._running[target][0]
        world.attachments[f"{UPDATER}.log"] = lambda: self.cluster.logs(pod)
        Versions.of(self.run).report_own(await_tool(self.workspace, pod, _has_started))

    def start_anew(self, world: World) -> None:
        """Replace the run's updater on the scenario's node. It may be stale, so no later scenario gets it."""
        target = world.target
        self._stop(target)
        self.serve(world, world.candidates[0].all(TopologyUpdater)[0])
        self._running[target] = (self._running[target][0], None)

    def _stop(self, target: TargetNode) -> None:
        """Delete the updater and its NodeResourceTopology, so that its figures are not taken for the next updater's."""
        pod, _ = self._running.pop(target)
        self.cluster.remove(pod)
        if topology := self.cluster.get(RESOURCE_TOPOLOGY, target.name):
            self.cluster.delete(topology)

    def _manifest(self, target: TargetNode, need: TopologyUpdater) -> Object:
        flags = USUAL_FLAGS | need.flags
        mounts = {"/host-sys": host_path("/sys"), STATE_FOLDER: host_path(target.inspector.kubelet_root)}
        paths = load_e2e_config(NfdSettings.of(self.run.settings).nfd_e2e_config).kubelet_paths
        if paths.pod_resources_socket_path:
            socket = PurePosixPath(paths.pod_resources_socket_path)
            mounts["/pod-resources"] = host_path(str(socket.parent))
            flags["podresources-socket"] = f"/pod-resources/{socket.name}"
        if paths.config_path:
            mounts["/kubelet-config"] = host_path(paths.config_path)
            flags["kubelet-config-uri"] = "file:///kubelet-config"
        programs = Programs.of(self.run)
        if need.config:
            mounts[CONFIG_FOLDER] = programs.config_volume({f"{UPDATER}.conf": need.config}, self.workspace.create)
        fields = {"startupProbe": ANSWERS} if flags["sleep-interval"] == "0" else {}
        arguments = [f"-{name}={value}" for name, value in flags.items()]
        account = programs.account(UPDATER, self._permissions(target))
        security = AS_ROOT | (openshift.KUBELET_ACCESS if self.workspace.on_openshift else {})
        return programs.pod(UPDATER, target.name, account, arguments, mounts, False, securityContext=security, **fields)

    def _permissions(self, target: TargetNode) -> list[Object]:
        # Before 1.33, reading a kubelet's /configz takes nodes/proxy, which covers all of its API.
        narrow = (
            target.kubelet.settings.minor >= 33 and target.kubelet.settings.gate("KubeletFineGrainedAuthz") is not False
        )
        return [
            permit("", "nodes/configz" if narrow else "nodes/proxy", "get", [target.name]),
            permit("", "namespaces", "get", [self.workspace.namespace]),
            permit("", "pods", READ),
            permit(kinds.CRD.group, kinds.CRD.plural, READ),
            permit(RESOURCE_TOPOLOGY.group, RESOURCE_TOPOLOGY.plural, "get update patch", [target.name]),
            permit(RESOURCE_TOPOLOGY.group, RESOURCE_TOPOLOGY.plural, "create"),
        ]


def _has_started(pod: Object) -> bool:
    return is_running(pod) and all(status.get("started") for status in pod["status"]["containerStatuses"])
