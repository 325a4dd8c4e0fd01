"""Needs for an audit, which examines the programs that are there and starts none."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from support.bundles.target import BundleNode
from support.checks.base import Check, audited
from support.checks.kernel_arguments import isolating
from support.checks.pinning import POD_LEVEL_GATE
from support.cluster.api import ApiError
from support.engine.needs import Audit, Candidate, Condition, Need
from support.engine.run import Run, RunFixture
from support.engine.survey import selected_nodes
from support.engine.world import World
from support.errors import BadInput, DoesNotApply, NotCaptured, NotRun
from support.kube.kinds import NODE, labels_of
from support.kube.nfd_metadata import metadata_of
from support.kube.selectors import label_selector
from support.node.parts import Part
from support.node.record import record_of, require_not_reconfigured
from support.node.target import OnlyARunCanTell, TargetNode
from support.subjects.audit.census import Census
from support.subjects.audit.reader import Reader
from support.subjects.audit.settings import AuditSettings
from support.subjects.audit.stored_audit import StoredAudit
from support.subjects.nfd.installed_updaters import UPDATER, InstalledUpdaters
from support.subjects.nfd.versions import Versions
from support.subjects.nfd.workers import has_installed_worker


class InstalledWorker(Need):
    """The need for a node that an installed NFD master and worker label. It does not apply to one without NFD."""

    def check_applies(self, run: Run, target: TargetNode) -> None:
        record = record_of(target.node)
        is_labelled = metadata_of(target.node).listed_keys and not (record and record.nfd_master)
        if not (is_labelled or has_installed_worker(run, target)):
            raise DoesNotApply("is not labelled by an installed NFD, so there is nothing to audit")

    def check_node(self, candidate: Candidate) -> None:
        if not has_installed_worker(candidate.run, candidate.target):
            raise NotRun("has labels from NFD, but no worker of an installed NFD that keeps them")
        if not candidate.run.installed("nfd-master"):
            raise NotRun("runs a worker of NFD, but the cluster has no master")

    def provide(self, world: World) -> None:
        Versions.of(world.run).report_installed("nfd-worker", world.targets)


class InstalledUpdater(Need):
    """The need for a node that already has a topology updater and the static CPU policy."""

    def check_applies(self, run: Run, target: TargetNode) -> None:
        if not InstalledUpdaters.of(run).cover(target):
            raise DoesNotApply("has no installed topology updater, so there is nothing to audit")

    def check_node(self, candidate: Candidate) -> None:
        if candidate.settings.policy != "static" or candidate.target.kubelet.changes:
            raise NotRun("does not have the static CPU policy of its own, so its zones count no pinned CPUs")

    def provide(self, world: World) -> None:
        Versions.of(world.run).report_installed(UPDATER, world.targets)


class OtherPeoplesPinnedPods(Audit):
    """The need for a node that already runs pinned pods which the run did not create."""

    def check_node(self, candidate: Candidate) -> None:
        if Part.PODS in candidate.target.lacks:
            _require_something_pinned(candidate)
            return
        census = _census_of(candidate)
        if census.pinned_pod and candidate.settings.policy == "static":
            _require_readable(candidate)
        elif not (census.may_be_pinned and _is_pinned_otherwise(candidate)):
            if not (pinned := census.pinned_pod):
                raise NotRun("runs no pinned pod, so there is nothing to audit")
            policy = candidate.settings.policy
            raise NotRun(f"has the CPU policy {policy}, so it pins nothing, though pod {pinned} asks for whole CPUs")


class OtherPinners(RunFixture):
    """The nodes on which something is pinned that the API does not tell of. Each is read for that once."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._found: dict[tuple[str, float | None], bool] = {}

    def include(self, target: TargetNode) -> bool:
        key = target.name, target.unchanged_since
        if target.unchanged_since is None or key not in self._found:
            read = Reader.of(self.run).still_valid(target, sampled=False)
            node = read[-1] if read else target.cpus.snapshot(target.other_pods())
            self._found[key] = bool(audited(node)) or any(each.pinned and not each.ours for each in node.unexamined)
        return self._found[key]


class ContainersWithWholeCpus(Audit):
    """The need for a node on which somebody else's container has whole CPUs, and requests equal to its limits."""

    def check_node(self, candidate: Candidate) -> None:
        if not _census_of(candidate).asks_for_whole_cpus:
            raise NotRun("runs no container that asks for whole CPUs, so there is nothing to audit")
        _require_readable(candidate)


class OwnKubelet(Audit):
    """The need for a node whose kubelet has its owner's settings, and not those of a run."""

    def check_node(self, candidate: Candidate) -> None:
        target = candidate.target
        if target.kubelet.changes and candidate.changes != {}:
            raise NotRun("has a kubelet that this run has reconfigured")
        require_not_reconfigured(target.node, candidate.run.workspace.id)
        _require_readable(candidate)


class OtherPeoplesPods(Audit):
    """The need for a node that already runs a pod which the run did not create."""

    def check_node(self, candidate: Candidate) -> None:
        if not _census_of(candidate).runs_pods:
            raise NotRun("runs no pod, so there is nothing to audit")


class IsolatedNodes(RunFixture):
    """The nodes whose owner promises isolation."""

    def include(self, target: TargetNode) -> bool:
        """Return whether the node is one of them. A run on one node does not list them all to find that out."""
        if (selector := AuditSettings.of(self.run.settings).isolated) is None:
            return isinstance(target, BundleNode) and target.source.has_only_isolated_cpus
        with suppress(ValueError):  # The API server has the last word on what a selector is.
            if selector == "all" or label_selector(selector)(labels_of(target.node)):
                return True
            if not self.run.settings.bundle and self._any_exists:
                return False
        return target.name in self.names

    @cached_property
    def _any_exists(self) -> bool:
        query = {"labelSelector": AuditSettings.of(self.run.settings).isolated, "limit": 1}
        try:
            return bool(self.cluster.call("GET", NODE.path(), query=query)["items"])
        except ApiError:
            return False

    @cached_property
    def names(self) -> set[str]:
        """Raises BadInput if the setting matches no node, since a slip in it would silence the scenarios."""
        selector = str(AuditSettings.of(self.run.settings).isolated)
        if not (found := set(selected_nodes(self.cluster, "isolated", selector))):
            raise BadInput(f"settings: no node matches isolated={selector}")
        return found


class Isolated(Audit):
    """Limits a scenario to the nodes of the setting `isolated`."""

    def check_cluster(self, run: Run) -> None:
        if AuditSettings.of(run.settings).isolated is None and not run.settings.bundle:
            raise DoesNotApply("Kubernetes alone isolates no CPU. Name the nodes that should with -D isolated=SELECTOR")

    def check_applies(self, run: Run, target: TargetNode) -> None:
        if not IsolatedNodes.of(run).include(target):
            is_set = AuditSettings.of(run.settings).isolated is not None
            raise DoesNotApply(f"is not among the isolated nodes{'' if is_set else ', which -D isolated= names'}")


class IsolatingArguments(Audit):
    """Limits a scenario to the nodes whose kernel was told to isolate CPUs."""

    def check_node(self, candidate: Candidate) -> None:
        run, target = candidate.run, candidate.target
        if not run.settings.bundle:
            reading = Reader.of(run).latest.get(target.name) or Reader.of(run).read(target)
            has_any = bool(isolating(reading.hardware.kernel_arguments))
        elif (stored := StoredAudit.of(run).node(target).has_isolating_arguments) is None:
            raise NotCaptured("/proc/cmdline")
        else:
            has_any = stored
        if not has_any:
            raise DoesNotApply("has none of the kernel arguments isolcpus, nohz_full and rcu_nocbs")


def applicable(check: Check[Any], switch: str) -> Need:
    """Return the need for a node to which the check applies. `switch` is the setting that the others lack."""
    return Condition(f"does not have {switch} on", lambda candidate: check.applies(candidate.settings), inherent=True)


def _census_of(candidate: Candidate) -> Census:
    if not candidate.run.settings.bundle:
        return Census.of(candidate.target.other_pods())
    if not (census := StoredAudit.of(candidate.run).node(candidate.target).census):
        raise NotCaptured(Part.PODS.value)
    return census


def _is_pinned_otherwise(candidate: Candidate) -> bool:
    """Return whether a plugin has pinned a container, or the kubelet one whose pod has pod-level resources."""
    if candidate.settings.policy == "static" and not candidate.settings.gate(POD_LEVEL_GATE):
        return False
    if candidate.run.settings.bundle:
        return StoredAudit.of(candidate.run).node(candidate.target).judged.has_victims
    return OtherPinners.of(candidate.run).include(candidate.target)


def _require_something_pinned(candidate: Candidate) -> None:
    """Without its pods, a node is audited by the kubelet's account of its pinned CPUs, or else by its isolated ones."""
    if not StoredAudit.of(candidate.run).node(candidate.target).judged.has_victims:
        candidate.target.require(Part.ASSIGNMENTS)
        raise NotRun("has no pinned or isolated CPU, so there is nothing to audit")


def _require_readable(candidate: Candidate) -> None:
    """Read the node now, so that an unreadable one is left out and does not stop the audit."""
    if candidate.run.settings.bundle:
        StoredAudit.of(candidate.run).node(candidate.target)
    with suppress(OnlyARunCanTell):
        _ = candidate.target.topology
