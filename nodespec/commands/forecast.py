"""`nodespec forecast`: says what a restart of each node's kubelet would do, and changes nothing."""

import argparse
from collections import Counter

from pydantic import BaseModel

from nodespec import behave_loader
from nodespec.proposal import proposal_of
from nodespec.read_only_session import named_nodes, reading_run
from support import progress
from support.bundles.damage import refusing_damage
from support.checks.forecast import PROBES, NodeForecast, Verdict, forecast_of
from support.checks.next_start import Proposal
from support.engine.planner import Planner
from support.engine.run import Run, connect
from support.errors import BadInput, NotRun, SuiteError
from support.node.target import TargetNode
from support.report.console import say
from support.run.launch import check_input
from support.subjects.audit.reader import Reader
from support.subjects.pools.needs import OwnConfiguration

_COLOURS: dict[Verdict, str] = {"will-not-start": "red", "unknown": "yellow", "drain": "yellow", "safe": "green"}


class Forecast(BaseModel):
    """What `-o json` prints."""

    format: int = 1
    nodes: list[NodeForecast] = []
    problems: list[str] = []  # Of the clean-up.


def main(args: argparse.Namespace) -> int:
    settings = check_input(behave_loader.userdata(args.behave_arguments), reports=False)
    proposal = proposal_of(args.kubelet_config, args.kubernetes)
    if not (args.names or settings.nodes or settings.bundle):
        raise BadInput("name a node, or several with -D nodes=SELECTOR")
    workspace, forecast = connect(settings), Forecast()
    with reading_run(workspace, named_nodes(workspace, args.names)) as session:
        for target in session.run.targets:
            forecast.nodes.append(_of_node(session.run, target, proposal))
            if args.output == "text":
                _print(forecast.nodes[-1])
    forecast.problems = list(session.problems)
    counts = Counter(each.verdict for each in forecast.nodes)
    if args.output == "json":
        print(forecast.model_dump_json(indent=2, ensure_ascii=True))
    elif forecast.nodes[1:]:
        say()
        say(", ".join(f"{counts[verdict]} {verdict}" for verdict in _COLOURS if verdict in counts), "bold")
    for problem in forecast.problems:
        progress.complain(problem)
    return 0 if set(counts) == {"safe"} and not forecast.problems else 1


def _of_node(run: Run, target: TargetNode, proposal: Proposal) -> NodeForecast:
    try:
        Planner(run, [OwnConfiguration()]).place([target])
        if run.settings.bundle:
            with refusing_damage():
                return forecast_of(target.read(*PROBES), proposal)
        reading = Reader(run).read(target)
        target.dismiss_inspector()
        return forecast_of(reading, proposal)
    except BadInput:
        raise
    except (NotRun, SuiteError) as error:
        reason = f"it could not be read: {str(error).removeprefix(f'{target.name} ')}"
        return NodeForecast(name=target.name, verdict="unknown", reasons=[reason])


def _print(node: NodeForecast) -> None:
    say(f"{node.name}: {node.verdict}", f"bold {_COLOURS[node.verdict]}")
    for reason in node.reasons:
        say(f"- {reason}", depth=1)
    for note in node.notes:
        say(f"Note: {note}", "dim", depth=1)
