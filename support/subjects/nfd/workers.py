"""The NFD workers that a run starts. Except in a DaemonSet they publish once and exit, freeing their resources."""

import hashlib
import json
from typing import Any

from hamcrest import assert_that

from support.cluster.permissions import permit
from support.cluster.pods import await_pod, await_tool, create, has_ended, is_running, log_tail
from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.needs import Candidate, Need
from support.engine.run import Run, RunFixture
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun, SuiteError
from support.kube import kinds
from support.kube.kinds import Object, name_of
from support.kube.nfd_keys import qualified
from support.node.target import TargetNode
from support.subjects.nfd.kinds import NODE_FEATURE
from support.subjects.nfd.master import Master
from support.subjects.nfd.programs import CONFIG_FOLDER, Mounts, Programs, host_path
from support.subjects.nfd.versions import Versions
from support.workloads.matchers import has_succeeded

HOST_FOLDERS = ("/boot", "/etc/os-release", "/sys", "/usr/lib", "/lib", "/proc/swaps")
FAKE_LABELS = tuple(qualified(f"fake-fakefeature{number}") for number in (1, 2, 3))
PERMISSIONS = [permit(NODE_FEATURE.group, "nodefeatures", "create get update delete"), permit("", "pods", "get")]


def marker(target: TargetNode) -> str:
    """Return the name of a fake flag unique to this run and this node. Each of the run's rules requires it."""
    return f"nodespec-{target.workspace.id}-{hashlib.sha256(target.name.encode()).hexdigest()[:8]}"


def fake_source(target: TargetNode, labels: bool) -> Object:
    """Return a worker config with only the fake source, which publishes labels too if `labels` is set."""
    return {
        "core": {"featureSources": ["fake"], "labelSources": ["fake"] if labels else []},
        "sources": {"fake": {"flagFeatures": ["flag_1", "flag_2", "flag_3", marker(target)]}},
    }


def has_installed_worker(run: Run, target: TargetNode) -> bool:
    return any(worker.node == target.name for worker in run.installed("nfd-worker"))


class RealFeatures(Need):
    """The need for a worker that publishes the node's real features.

    If NFD is installed, that must be its worker. The run then publishes only fake features, because other people's
    rules match real ones.
    """

    def check_node(self, candidate: Candidate) -> None:
        if Master.of(candidate.run).installed and not has_installed_worker(candidate.run, candidate.target):
            raise NotRun("has no worker of the installed NFD")

    def provide(self, world: World) -> None:
        if Master.of(world.run).installed:
            Versions.of(world.run).report_installed("nfd-worker", world.targets)


class Publishers(RunFixture):
    """The worker pods, by node, that have published the fake features and no label. Rule scenarios share them."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.pods: dict[str, Object] = {}


class Workers(ScenarioFixture):
    """The NFD workers that one scenario runs."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.pods: list[Object] = []
        self._programs = Programs.of(world.run)
        self._publishers = Publishers.of(world.run).pods
        self._ran_default_sources = False
        self._selector = ""  # The label selector for the DaemonSet's pods.

    def require_fake_features(self) -> None:
        """Raise unless the node has the fake features, without which none of the run's rules can match."""
        target = self.world.target
        arguments = (argument for pod in self.pods for argument in pod["spec"]["containers"][0]["args"])
        if target.name not in self._publishers and not any(marker(target) in argument for argument in arguments):
            raise missing_step("published the fake features", "a worker has published the fake features")

    def require_real_features(self, target: TargetNode) -> None:
        """Raise unless a worker, the scenario's or an installed one, has looked at the node's hardware."""
        if not self._ran_default_sources and not has_installed_worker(self.world.run, target):
            raise missing_step(f"had a worker look at {target.name}", "a worker runs with the default sources")

    def publish_fake_features(self) -> None:
        targets = [target for target in self.world.targets if target.name not in self._publishers]
        started = {}
        for target in targets:
            manifest = self._manifest(target, fake_source(target, labels=False))
            started[target.name] = create(self.workspace, manifest)
        for node, pod in started.items():
            self._publishers[node] = self._await_success(pod)

    def run_once(self, configs: dict[TargetNode, Object], mounts: Mounts) -> None:
        started = [
            self.world.create(self._manifest(target, config, mounts), True) for target, config in configs.items()
        ]
        self.pods += map(self._await_success, started)

    def run_with_default_sources(self) -> None:
        if not Master.of(self.world.run).installed:
            mounts = {f"/host-{folder[1:]}": host_path(folder) for folder in HOST_FOLDERS}
            self.run_once({target: {} for target in self.world.targets}, mounts)
            self._ran_default_sources = True

    def run_with_custom_rules(self, folders: dict[str, list[Object]]) -> None:
        mounts = {
            f"{CONFIG_FOLDER}/custom.d/{folder}": self._programs.config_volume({"rules.yaml": rules}, self.world.create)
            for folder, rules in folders.items()
        }
        self.run_once({self.world.target: {"core": {"featureSources": ["system"], "labelSources": ["custom"]}}}, mounts)

    def run_as_daemon_set(self) -> None:
        target = self.world.target
        pod = self._manifest(target, fake_source(target, labels=True), once=False)
        selector = {"nodespec.test/daemon-set": name_of(pod)}
        labels = kinds.labels_of(pod) | selector | self.workspace.label
        spec = {
            "selector": {"matchLabels": selector},
            "template": {"metadata": {"labels": labels}, "spec": pod["spec"]},
        }
        self._selector = ",".join(f"{key}={value}" for key, value in selector.items())
        self.world.afterwards(lambda: self._daemons(lambda pods: not pods, Wait.DELETION))
        self.world.create(kinds.DAEMON_SET.manifest(name_of(pod), spec=spec))
        self._await_daemon()

    def replace_daemon(self) -> None:
        if not self._selector or not self.pods:
            raise missing_step("made a DaemonSet", "a DaemonSet keeps a worker running with only the fake source")
        self.world.delete(self.pods.pop())
        self._await_daemon()

    def remove(self) -> None:
        if not self.pods:
            raise missing_step("run a worker that can be removed", "a worker runs once with only the fake source")
        while self.pods:
            self.world.delete(self.pods.pop())

    def _manifest(self, target: TargetNode, config: Object, mounts: Mounts | None = None, once: bool = True) -> Object:
        self._remove_earlier_features(target)
        account = self._programs.account("nfd-worker", PERMISSIONS, namespaced=True)
        flags = [f"-options={json.dumps(config)}", *(["-oneshot"] if once else [])]
        return self._programs.pod("nfd-worker", target.name, account, flags, mounts or {}, once)

    def _remove_earlier_features(self, target: TargetNode) -> None:
        """Remove the run's earlier NodeFeature for the node: a namespace holds one worker's features per node."""
        if publisher := self._publishers.pop(target.name, None):
            self.world.delete(publisher)
        if features := self.cluster.get(NODE_FEATURE, target.name, self.workspace.namespace):
            owners = features["metadata"].get("ownerReferences", [])
            if self.workspace.uids.isdisjoint(owner["uid"] for owner in owners):
                raise NotRun(f"namespace {self.workspace.namespace} is the installed NFD's; name another `namespace`")
            self.cluster.until_gone(features)

    def _await_success(self, pod: Object) -> Object:
        pod = await_pod(self.workspace, pod, has_ended)
        succeeded = has_succeeded()
        assert_that(pod, succeeded, "" if succeeded.matches(pod) else log_tail(self.cluster, pod))
        Master.of(self.world.run).await_start()
        return pod

    def _daemons(self, done: Any, wait: Wait) -> list[Object]:
        return self.cluster.watch(kinds.POD, done, wait, self.workspace.namespace, self._selector)

    def _await_daemon(self) -> None:
        """Wait until the DaemonSet's pod has published its features, which makes it an owner of a NodeFeature."""
        if not (pods := self._daemons(bool, Wait.REACTION)):
            raise SuiteError("the DaemonSet of the worker made no pod")
        self.pods.append(pod := await_tool(self.workspace, pods[0], is_running))
        self.workspace.uids.add(pod["metadata"]["uid"])
        Master.of(self.world.run).await_start()

        def published(found: list[Object]) -> bool:
            owners = (owner for each in found for owner in each["metadata"].get("ownerReferences", []))
            return any(owner["uid"] == pod["metadata"]["uid"] for owner in owners)

        found = self.cluster.watch(NODE_FEATURE, published, Wait.REACTION, self.workspace.namespace)
        assert published(found), f"worker {name_of(pod)} has published no features: {log_tail(self.cluster, pod)}"
