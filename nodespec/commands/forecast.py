"""`nodespec forecast`: says what a restart of each node's kubelet would do, and changes nothing."""

import argparse
from collections import Counter
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, SerializeAsAny

from nodespec.proposal import exact_release, proposal_of
from nodespec.read_only_session import Unread, as_it_is, conclude, examined, named_nodes, reading_run, settings_of
from nodespec.rehearsal.rehearsal import RehearsedForecast, rehearsed
from support import progress
from support.checks import kubeadm_upgrade
from support.checks.forecast import PROBES, NodeForecast, Verdict, forecast_of
from support.checks.next_start import Proposal
from support.cluster.api import Cluster, ignoring
from support.engine.run import Run, connect
from support.errors import BadInput
from support.kube.kinds import CONFIG_MAP
from support.node.reading import Reading
from support.node.target import TargetNode
from support.report.console import say
from support.subjects.audit.reader import Reader

_COLOURS: dict[Verdict, str] = {"will-not-start": "red", "unknown": "yellow", "drain": "yellow", "safe": "green"}


class Forecast(BaseModel):
    """What `-o json` prints."""

    format: int = 1
    nodes: list[SerializeAsAny[NodeForecast]] = []
    problems: list[str] = []  # Of the clean-up.


def main(args: argparse.Namespace) -> int:
    settings = settings_of(args)
    proposal = proposal_of(args.kubelet_config, args.kubernetes)
    if args.rehearse and args.names:
        raise BadInput(f"--rehearse takes one node: leave out {args.names[0]}")
    names = args.names if args.rehearse is None else [args.rehearse]
    if not (names or settings.nodes or settings.bundle):
        raise BadInput("name a node, or several with -D nodes=SELECTOR")
    workspace, forecast, to_rehearse = connect(settings), Forecast(), None
    if proposal.version and not settings.bundle:
        proposal = replace(proposal, kubeadm_settings=_kubeadm_settings(workspace.cluster))
    with reading_run(workspace, named_nodes(workspace, names)) as session:
        for target, found in examined(session.run, partial(_forecast, session.run, proposal, bool(args.rehearse))):
            if isinstance(found, Unread):
                reason = f"it could not be read: {str(found).removeprefix(f'{target.name} ')}"
                _add(forecast, NodeForecast(name=target.name, verdict="unknown", reasons=[reason]), args)
            elif found[0]:
                to_rehearse = found[0], found[1]
            else:
                _add(forecast, found[1], args)
    if to_rehearse:  # The user's cluster is left first.
        with progress.on_stderr():
            node = rehearsed(*to_rehearse, proposal, exact_release(args.kubernetes))
        _add(forecast, node, args)
    forecast.problems = list(session.problems)
    counts = Counter(each.verdict for each in forecast.nodes)
    if args.output == "text" and forecast.nodes[1:]:
        say()
        say(", ".join(f"{counts[verdict]} {verdict}" for verdict in _COLOURS if verdict in counts), "bold")
    conclude(args, forecast, forecast.problems)
    return 0 if set(counts) == {"safe"} and not forecast.problems else 1


def _kubeadm_settings(cluster: Cluster) -> str | None:
    with ignoring(403):
        found = cluster.get(CONFIG_MAP, kubeadm_upgrade.NAME, kubeadm_upgrade.NAMESPACE) or {}
        text: str | None = found.get("data", {}).get("kubelet")
        return text
    return None


def _forecast(run: Run, proposal: Proposal, rehearses: bool, target: TargetNode) -> tuple[Reading | None, NodeForecast]:
    as_it_is(run, target)
    reading = target.read(*PROBES) if run.settings.bundle else Reader(run).read(target)
    return reading if rehearses else None, forecast_of(reading, proposal)


def _add(forecast: Forecast, node: NodeForecast, args: argparse.Namespace) -> None:
    forecast.nodes.append(node)
    if args.output == "text":
        _print(node)


def _print(node: NodeForecast) -> None:
    say(f"{node.name}: {node.verdict}", f"bold {_COLOURS[node.verdict]}")
    for reason in node.reasons:
        say(f"- {reason}", depth=1)
    for note in node.notes:
        say(f"Note: {note}", "dim", depth=1)
    if isinstance(node, RehearsedForecast) and node.rehearsal.clone:
        say(f"The clone had {node.rehearsal.clone}", "dim", depth=1)
        kubelets = " to ".join(dict.fromkeys(node.rehearsal.kubelets))
        say(f"Rehearsed with kubelet {kubelets}: {node.rehearsal.verdict}. Forecast: {node.forecast}", depth=1)
