"""`nodespec show --pod` for a pod that a kubelet has rejected, or that the scheduler has not placed."""

import argparse
from contextlib import nullcontext

from nodespec.read_only_session import named_nodes, reading_run
from support import progress
from support.bundles.damage import refusing_damage
from support.cluster.pods import pod_title
from support.cluster.workspace import Workspace
from support.engine.needs import Audit
from support.engine.planner import Planner
from support.engine.run import Run
from support.errors import BadInput, NotRun, SuiteError
from support.kube.kinds import Object
from support.kubelet.model.prediction import UNKNOWN
from support.node.target import TargetNode
from support.redaction import free_text
from support.report.admission_terminal import print_refusal
from support.report.admission_view import Refusal, ViewsWithRefusal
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
        for target in session.run.targets:
            try:
                _examine(session.run, target, pod, shown, with_view=args.output == "json")
            except BadInput:
                raise
            except (NotRun, SuiteError) as error:
                shown.problems.append(f"{target.name} could not be read: {error}")
    shown.problems += session.problems
    if args.output == "json":
        print(shown.model_dump_json(indent=2, ensure_ascii=True))
    else:
        print_refusal(refusal)
    for problem in shown.problems:
        progress.complain(problem)
    return 1 if shown.problems or any(each.reason == UNKNOWN for each in refusal.nodes) else 0


def _examine(run: Run, target: TargetNode, pod: Object, shown: ViewsWithRefusal, with_view: bool) -> None:
    if found := barred(pod, target):
        shown.admission.nodes.append(found)
        return
    Planner(run, [Audit()]).place([target])
    with refusing_damage() if run.settings.bundle else nullcontext():
        shown.admission.nodes.append(explain(pod, target, reported_places))
        if with_view:
            shown.nodes.append(view_of(target.read(), judged=False))
    if not run.settings.bundle:
        target.dismiss_inspector()
