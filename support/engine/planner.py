"""Finds the nodes for a scenario: those that fit as they are, or else disposable ones that can be reconfigured."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from support.bundles.damage import obstacle_of
from support.bundles.target import BundleNode
from support.cpu.cpulist import counted
from support.engine.consent import require_as_is, require_harmless
from support.engine.needs import (
    BUNDLED,
    CONSENT,
    EVERY_NODE,
    OWN_SETTINGS,
    Candidate,
    KubeletRestart,
    KubeletWith,
    Need,
    Nodes,
    only_reads,
)
from support.engine.run import Run
from support.errors import (
    BadInput,
    DoesNotApply,
    NodeLacks,
    NodeLost,
    NodeUnavailable,
    NoInspector,
    NotCaptured,
    NotRun,
    SuiteError,
    TooFewNodes,
)
from support.kube.kinds import Object
from support.kube.nodes import DISTRESS_TAINTS, kind_of_node, ready_condition, taint_text, taints_of, with_conditions
from support.kubelet.requirement import KubeletRequirement
from support.node.kubelet_control import pinned_pods
from support.node.kubelet_install import require_no_operator
from support.node.record import require_not_reconfigured
from support.node.restore import require_restorable
from support.node.target import OnlyARunCanTell, TargetNode
from support.report.grouping import group_by

# Limits for each kind of node, so that a scenario that fits nowhere does not inspect every node of a large cluster
# (tries) or query every kubelet (looks).
TRIES_FOR_EACH_KIND = 3
LOOKS_FOR_EACH_KIND = 20
CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}


@dataclass
class Placement:
    """The nodes that the planner chose for a scenario."""

    candidates: list[Candidate] = field(default_factory=list)
    uncertain: bool = False  # A check was skipped, because a passive run cannot read the node's kernel.
    # Only for a scenario that runs on every suitable node: the reason why each other node was unsuitable.
    left_out: dict[str, str] = field(default_factory=dict)
    # The nodes that were passed over because they can take part in no scenario, each with the reason.
    unavailable: dict[str, str] = field(default_factory=dict)


def stated_requirement(needs: Sequence[Need]) -> KubeletRequirement:
    return reduce(or_, (need.wanted for need in needs if isinstance(need, KubeletWith)), KubeletRequirement())


def node_count(needs: Sequence[Need]) -> Nodes:
    counts = [Nodes(1, 1), *(need for need in needs if isinstance(need, Nodes))]
    return Nodes(max(count.least for count in counts), max(count.most for count in counts))


def kind_of_target(target: TargetNode) -> str:
    return kind_of_node(target.node) + ("; disposable" if target.disposable else "; not disposable")


def grouped_reasons(reasons: Mapping[str, str]) -> list[str]:
    """Return each distinct reason once, after the first node that has it: `a (and 2 more) is not Ready`."""
    return [
        f"{nodes[0]}{f' (and {len(nodes) - 1} more)' if nodes[1:] else ''} {reason}"
        for reason, nodes in group_by(reasons, lambda node: reasons[node]).items()
    ]


def unavailability(run: Run, target: TargetNode, needs: Sequence[Need] = ()) -> str | None:
    """Return why the node cannot take part, from its Node object as last read, or None. It makes no request."""
    if isinstance(target, BundleNode):
        return target.flaw
    if given_up := target.lost or target.no_inspector:
        return given_up
    if not ready_condition(target.node):
        return with_conditions("is not Ready", target.node)
    if target.node["status"]["nodeInfo"]["operatingSystem"] != "linux":
        return "does not run Linux"
    cordon = [CORDON] if target.node["spec"].get("unschedulable") else []  # Its taint comes a moment later.
    for taint in cordon + taints_of(target.node):
        if only_reads(needs):  # The inspector tolerates every taint.
            if taint["key"] in DISTRESS_TAINTS:
                return f"has the taint {taint['key']}, under which its kubelet would start no inspector"
        elif taint["effect"] != "PreferNoSchedule" and not _is_tolerated(taint, run, needs):
            state = "is cordoned" if taint["key"] == CORDON["key"] else "has a taint"
            return f"{state}; to tolerate it, add -D tolerations={taint_text(taint)}"
    return None


def _is_tolerated(taint: Object, run: Run, needs: Sequence[Need]) -> bool:
    own = {need.tolerates(taint) for need in needs} - {None}
    return own == {True} or any(toleration.tolerates(taint) for toleration in run.settings.tolerations)


class Planner:
    """Chooses the nodes for one scenario. It changes nothing, apart from claiming and inspecting nodes."""

    def __init__(self, run: Run, needs: Sequence[Need]) -> None:
        self._run = run
        self._needs = needs
        self._placement = Placement()
        self._refusals: dict[str, str] = {}
        self._exempt: dict[str, str] = {}  # The nodes to which the scenario does not apply.
        self._in_doubt = False  # Whether a check of the current node had to be skipped.

    def place(self, among: Sequence[TargetNode] | None = None) -> Placement:
        """Choose among the run's nodes, or these, preferring those that need no kubelet restart.

        Raises TooFewNodes if too few fit.
        """
        targets = self._run.targets if among is None else among
        if self._run.settings.bundle and not only_reads(self._needs):
            raise NotRun("it needs a cluster, and this is a bundle")
        for need in self._needs:
            need.check_cluster(self._run)
        count, candidates = node_count(self._needs), self._placement.candidates
        for may_restart in (False, True):
            self._search(targets, count.most, may_restart)
        if len(self._exempt) == len(targets) > 0:
            raise DoesNotApply("; ".join(grouped_reasons(self._exempt)))
        self._placement.unavailable = dict(sorted(self._placement.unavailable.items()))
        if len(candidates) < count.least:
            untried = len(targets) - len(candidates) - len(self._refusals | self._exempt)
            raise TooFewNodes(self._explanation(count.least, untried), self._placement.unavailable)
        if count.most == EVERY_NODE.most:
            self._placement.left_out = dict(sorted(self._refusals.items()))
        return self._placement

    def _search(self, targets: Sequence[TargetNode], most: int, may_restart: bool) -> None:
        candidates = self._placement.candidates
        chosen = {candidate.target for candidate in candidates}
        tries: Counter[str] = Counter()
        looks: Counter[str] = Counter()
        for target in sorted(
            targets, key=lambda target: (not (may_restart and target.kubelet.changes), not target.leased)
        ):
            if len(candidates) == most:
                return
            kind = kind_of_target(target)
            if target in chosen or target.name in self._exempt:
                continue
            if tries[kind] == TRIES_FOR_EACH_KIND or looks[kind] == LOOKS_FOR_EACH_KIND:
                continue
            if not self._try(target, may_restart) and most < EVERY_NODE.most:
                tries[kind] += target.in_use
                looks[kind] += target.kubelet.was_asked

    def _try(self, target: TargetNode, may_restart: bool) -> bool:
        self._in_doubt = False
        self._placement.unavailable.pop(target.name, None)
        try:
            if isinstance(target, BundleNode):
                self._placement.candidates.append(self._as_captured(target))
                return True
            for need in self._needs:
                need.check_applies(self._run, target)
            is_known = target.note_use(by_audit=only_reads(self._needs) and BUNDLED in self._needs) or target.passive
            if only_reads(self._needs) and not (is_known or may_restart or target.leased or target.lost):
                target.refresh()  # Without the lease, another run may have changed the node.
                target.kubelet.forget_settings(original_too=True)
            self._require_usable(target)
            afresh = may_restart or OWN_SETTINGS in self._needs
            if not may_restart and self._requirement(target).changes(target.kubelet.settings):
                return False
            self._require_consent(target)
            if not only_reads(self._needs) or self._requirement(target).changes(target.kubelet.settings):
                target.claim()
            self._require_consent(target)  # After a claim the kubelet's settings are read again, and may differ.
            candidate = Candidate(self._run, target, self._needs, self._changes(target, afresh))
            if afresh and not may_restart and candidate.changes is not None:
                return False
            for need in self._needs:
                with self._if_it_can_be_told():
                    need.check_node(candidate)
            if candidate.changes is not None or candidate.all(KubeletRestart):
                self._require_restartable(target, candidate.changes or {})
        except (NotRun, NodeLost, NoInspector) as refusal:
            self._refusals.pop(target.name, None)
            (self._exempt if self._exempts(refusal) else self._refusals)[target.name] = str(refusal)
            if isinstance(refusal, NodeUnavailable | NodeLost | NoInspector):
                self._placement.unavailable[target.name] = str(refusal)
            return False
        self._refusals.pop(target.name, None)
        self._placement.candidates.append(candidate)
        self._placement.uncertain |= self._in_doubt
        return True

    def _as_captured(self, target: BundleNode) -> Candidate:
        """Return a node of a bundle, which is judged whatever its conditions and taints were."""
        self._require_usable(target)
        candidate = Candidate(self._run, target, self._needs, None)
        try:
            for need in self._needs:
                need.check_applies(self._run, target)
            for need in self._needs:
                need.check_node(candidate)
        except BadInput:
            raise
        except (NotCaptured, SuiteError) as error:
            raise NodeUnavailable(obstacle_of(error)) from None
        return candidate

    def _exempts(self, refusal: Exception) -> bool:
        """Return whether the refusal means that the scenario does not apply to the node."""
        excused = isinstance(refusal, NodeLacks) and self._run.settings.as_is and BUNDLED in self._needs
        return excused or isinstance(refusal, DoesNotApply)

    def _requirement(self, target: TargetNode) -> KubeletRequirement:
        requirement = KubeletRequirement()
        for need in self._needs:
            with self._if_it_can_be_told():
                requirement |= need.requirement(target)
        return requirement | stated_requirement(self._needs)

    def _changes(self, target: TargetNode, afresh: bool) -> Object | None:
        """Return the changes to the kubelet's original settings, or None if its present settings can stay.

        `afresh` discards what earlier scenarios changed, which may be why the node did not fit.
        """
        requirement = self._requirement(target)
        fits = not requirement.changes(target.kubelet.settings)
        if fits and not (afresh and target.kubelet.changes):
            return None
        if changes := requirement.changes(target.kubelet.original_settings):
            with self._if_it_can_be_told():
                changes = requirement.changes(target.kubelet.original_settings, target.topology)
        return None if fits and changes == target.kubelet.changes else changes

    def _require_usable(self, target: TargetNode) -> None:
        if target.leased and not (target.passive or target.lost):
            target.refresh()  # It may have died during an earlier scenario.
        if reason := unavailability(self._run, target, self._needs):
            raise NodeUnavailable(reason)

    def _require_consent(self, target: TargetNode) -> None:
        if self._run.settings.as_is or OWN_SETTINGS in self._needs:
            require_not_reconfigured(target.node, self._run.workspace.id)
        if self._run.settings.as_is:
            require_as_is(target.kubelet.settings, self._requirement(target), self._needs)
        if not target.disposable:
            require_harmless(target.kubelet.settings, self._requirement(target), self._needs)

    def _require_restartable(self, target: TargetNode, changes: Object) -> None:
        require_no_operator(target.node)
        if pinned := pinned_pods(target.other_pods(), target.kubelet.original_settings.memory_policy == "Static"):
            raise NotRun(f"would need a kubelet restart under the pinned pod {pinned[0]}; drain it first")
        with self._if_it_can_be_told():
            if not target.inspector.kubelet:
                raise NotRun("has no process named kubelet, so its settings cannot be changed safely")
            target.inspector.kubelet.require_changeable(changes)
            require_restorable(target)

    @contextmanager
    def _if_it_can_be_told(self) -> Iterator[None]:
        """Skip a check that a passive run cannot make, and remember that the placement is uncertain."""
        try:
            yield
        except OnlyARunCanTell:
            self._in_doubt = True

    def _explanation(self, least: int, untried: int) -> str:
        parts = grouped_reasons(self._refusals or self._exempt)
        if untried:
            parts.append(
                f"{counted(untried, 'similar node')} went unchecked. To check one, select it with -D nodes=SELECTOR"
            )
        if least > 1:
            parts.insert(0, f"it takes {least} nodes, and the run has {len(self._placement.candidates)} for it")
        advice = ""
        if any(reason.startswith(CONSENT) for reason in self._refusals.values()):
            advice = f". To allow that, give a node that can be spared the label {self._run.settings.disposable}"
        return "; ".join(parts) + advice
