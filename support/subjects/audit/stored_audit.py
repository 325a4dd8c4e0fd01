"""Puts each node of a bundle through all checks at once, so that no node is loaded twice, and none stays in memory."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial

from support.bundles.damage import obstacle_of, refusing_damage
from support.bundles.side_by_side import side_by_side
from support.bundles.source import NodeSource
from support.bundles.target import BundleNode
from support.checks.kernel_arguments import isolating
from support.checks.registry import DECLARED_PROBES, applying
from support.cluster.pods import has_ended
from support.engine.run import Run, RunFixture
from support.errors import NodeUnavailable, NotCaptured, NotRun, SuiteError
from support.node.containers import kubelet_uid
from support.node.parts import Part
from support.node.target import TargetNode
from support.report.spool import Spool
from support.report.view import NodeView
from support.subjects.audit.census import Census
from support.subjects.audit.judged_node import JudgedNode, stored_result_of
from support.subjects.audit.node_view import view_of


@dataclass
class AuditedNode:
    """All that the audit's scenarios ask of one node. None stands for what its bundle lacks."""

    judged: JudgedNode
    census: Census | None
    has_isolating_arguments: bool | None


class StoredAudit(RunFixture):
    """The audit of the run's nodes, which are those of a bundle."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._views: list[NodeView] = []

    def node(self, target: TargetNode) -> AuditedNode:
        """Raises NodeUnavailable if the node cannot be judged at all."""
        if isinstance(found := self._nodes[target.name], str):
            raise NodeUnavailable(found)
        return found

    def views(self) -> list[NodeView]:
        return self._views

    @cached_property
    def _nodes(self) -> dict[str, AuditedNode | str]:
        found: dict[str, AuditedNode | str] = {}
        targets, spool = [each for each in self.run.targets if isinstance(each, BundleNode)], Spool()
        results = side_by_side(_audited, [target.source for target in targets])
        for target, (audited, view) in zip(targets, results, strict=True):
            found[target.name] = audited
            if isinstance(audited, AuditedNode):
                target.topology = audited.judged.topology
                self._views.append(spool.view_of_json(target.name, view))
        return found


def _audited(source: NodeSource) -> tuple[AuditedNode | str, bytes]:
    """Return the node's results and its view as JSON, or else why it cannot be judged."""
    try:
        with refusing_damage():
            node, before = source.reading(*DECLARED_PROBES), cache(partial(source.reading_before, *DECLARED_PROBES))
            results = {check: stored_result_of(check, node, before) for check in applying(node.settings) if check.then}
            audited = AuditedNode(JudgedNode.of(node, results), None, None)
            if Part.PODS not in node.files.lacks:
                theirs = (pod for pod in node.pods if kubelet_uid(pod) not in node.own_pods)
                audited.census = Census.of([pod for pod in theirs if not has_ended(pod)])
            with suppress(NotCaptured):
                audited.has_isolating_arguments = bool(isolating(node.hardware.kernel_arguments))
            return audited, view_of(node, judged=False).model_dump_json().encode()
    except (NotRun, SuiteError) as error:
        return obstacle_of(error), b""
