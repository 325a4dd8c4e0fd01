"""`nodespec show`: reads nodes as an audit does, and prints who holds and who may run on each CPU."""

import argparse
import re
from dataclasses import replace
from functools import partial

from nodespec.read_only_session import Unread, conclude, examined, named_nodes, reading_run, sample_seconds, settings_of
from nodespec.refused_pod import show_refused
from support import progress
from support.checks.registry import DECLARED_PROBES
from support.cluster.api import Cluster
from support.cluster.pods import has_ended, pod_title
from support.engine.needs import Audit
from support.engine.planner import Planner
from support.engine.run import Run, connect
from support.errors import BadInput, SuiteError
from support.kube.kinds import POD, Object
from support.node.containers import kubelet_uid
from support.node.target import TargetNode
from support.report.console import say
from support.report.view import NodeView, Views
from support.report.view_terminal import print_view
from support.settings import NAME
from support.subjects.admission.explanation import is_rejected, is_unscheduled
from support.subjects.audit.needs import IsolatedNodes
from support.subjects.audit.node_view import view_of
from support.subjects.audit.reader import Reader
from support.userfile import suggestion


def main(args: argparse.Namespace) -> int:
    settings = settings_of(args)
    if args.pod is not None and args.names:
        raise BadInput("--pod finds the node by itself: leave out the node's name")
    if args.pod is not None and not re.fullmatch(f"{NAME}/{NAME}", args.pod):
        raise BadInput(f"--pod takes NAMESPACE/NAME (found {args.pod!r})")
    if not (args.pod or args.names or settings.nodes or settings.bundle):
        raise BadInput("name a node, a pod with --pod NAMESPACE/NAME, or several nodes with -D nodes=SELECTOR")
    if settings.bundle and (args.seconds is not None or args.trace):
        raise BadInput("--seconds and --trace need a live node: leave out either them or --from")
    args.seconds = sample_seconds(args)
    workspace = connect(settings)
    pod = _pod(workspace.cluster, args.pod) if args.pod else None
    if pod and (is_rejected(pod) or is_unscheduled(pod)):
        return show_refused(workspace, pod, args)
    if pod and (has_ended(pod) or not pod["spec"].get("nodeName")):
        raise BadInput(f"pod {args.pod} is {pod['status'].get('phase')}, and runs on no node")
    nodes = named_nodes(workspace, [pod["spec"]["nodeName"]] if pod else args.names)
    shown = Views(format=1, nodes=[])
    with reading_run(workspace, nodes) as session:
        _read_all(session.run, pod, shown, args)
    shown.problems += session.problems
    conclude(args, shown, session.problems)
    return 1 if shown.problems or any(view.unread for view in shown.nodes) else 0


def _read_all(run: Run, pod: Object | None, shown: Views, args: argparse.Namespace) -> None:
    for target, found in examined(run, partial(_view, run, pod, args)):
        if isinstance(found, Unread):
            shown.problems.append(f"{target.name} could not be read: {found}")
            progress.complain(shown.problems[-1])
            continue
        if args.output == "text":
            say()
            print_view(found)
        if args.output == "json" or found.unread:
            shown.nodes.append(found)


def _view(run: Run, pod: Object | None, args: argparse.Namespace, target: TargetNode) -> NodeView:
    Planner(run, [Audit()]).place([target])
    isolated, only_pod = IsolatedNodes.of(run).include(target), kubelet_uid(pod) if pod else None
    if run.settings.bundle:
        return view_of(replace(target.read(*DECLARED_PROBES), only_pod=only_pod, isolated=isolated))
    reader = Reader(run)
    watched = replace(reader.read(target), only_pod=only_pod).watched
    (reading,) = reader.sample([target], args.seconds, watched if args.trace else None)
    if pod and only_pod not in reading.pods_by_uid:
        raise SuiteError(f"pod {pod_title(pod)} has gone")
    return view_of(replace(reading, only_pod=only_pod, isolated=isolated))


def _pod(cluster: Cluster, title: str) -> Object:
    namespace, name = title.split("/")
    if not (pod := cluster.get(POD, name, namespace)):
        namesakes = (f"; did you mean {pod_title(each)}?" for each in cluster.each(POD, fields=f"metadata.name={name}"))
        hint = next(namesakes, "") or suggestion(title, map(pod_title, cluster.each(POD)))
        raise BadInput(f"there is no pod {title}{hint}")
    return pod
