"""`nodespec show --pod` for a pod that a kubelet has rejected, or that the scheduler has not placed."""

import argparse
from functools import partial

from nodespec.read_only_session import Unread, conclude, examined, named_nodes, reading_run
from support.cluster.pods import pod_title
from support.cluster.workspace import Workspace
from support.engine.needs import Audit
from support.engine.planner import Planner
from support.engine.run import Run
from support.errors import BadInput
from support.kube.kinds import Object
from support.kubelet.model.prediction import UNKNOWN
from support.node.target import TargetNode
from support.redaction import free_text
from support.report.admission_terminal import print_refusal
from support.report.admission_view import Explanation, Refusal, ViewsWithRefusal
from support.report.view import NodeView
from support.subjects.admission.explanation import barred, explain
from support.subjects.audit.node_view import view_of
from support.subjects.devices.places import reported_places
from support.workloads.placement import node_of, refusal_of


def show_refused(workspace: Workspace, pod: Object, args: argparse.Namespace) -> int:
    title, node, settings = pod_title(pod), node_of(pod), workspace.settings
    if args.trace:
        raise BadInput(f"pod {title} does not run, so there is nothing to trace: leave out --trace")
    message = free_text(pod["status"].get("message") or refusal_of(pod) or "", workspace.cluster.secrets)
    try:
        nodes = named_nodes(workspace, [node] if node else [])
    except BadInput:
        if node or settings.nodes:
            raise
        said = f" The scheduler says: {message}" * bool(message)
        raise BadInput(f"pod {title} is on no node. Name those to examine with -D nodes=SELECTOR.{said}") from None
    refusal = Refusal(pod=title, reason=pod["status"].get("reason") or "Pending", message=message)
    shown = ViewsWithRefusal(format=1, nodes=[], admission=refusal)
    with reading_run(workspace, nodes) as session:
        for target, found in examined(session.run, partial(_examine, session.run, pod, args.output == "json")):
            if isinstance(found, Unread):
                shown.problems.append(f"{target.name} could not be read: {found}")
            else:
                refusal.nodes.append(found[0])
                shown.nodes += found[1]
    shown.problems += session.problems
    if args.output == "text":
        print_refusal(refusal)
    conclude(args, shown, shown.problems)
    return 1 if shown.problems or any(each.reason == UNKNOWN for each in refusal.nodes) else 0


def _examine(run: Run, pod: Object, with_view: bool, target: TargetNode) -> tuple[Explanation, list[NodeView]]:
    if found := barred(pod, target):
        return found, []
    Planner(run, [Audit()]).place([target])
    return explain(pod, target, reported_places), [view_of(target.read(), judged=False)] if with_view else []
