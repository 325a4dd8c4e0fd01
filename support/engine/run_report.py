"""Builds the report of a run from its results and its nodes."""

from collections.abc import Collection, Sequence
from datetime import datetime

from support.engine.needs import Need
from support.engine.planner import unavailability
from support.engine.run import Run
from support.kube.nodes import versions_of
from support.node.target import TargetNode
from support.report.model import NodeRecord, Report, Result
from support.version import VERSION


def report_of(
    run: Run,
    started: datetime,
    results: list[Result],
    tested: Collection[str],
    problems: list[str],
    selection: Sequence[Sequence[Need]],
) -> Report:
    """Return the run's report. `tested` names the nodes on which a scenario ran, and `selection` has all needs."""
    cluster = run.cluster
    views, problems = [], list(problems)
    unused = (target for target in run.targets if target.name not in tested)
    try:
        views = [view for fixture in run.fixtures.values() for view in fixture.views()]
    except Exception as error:  # The results must not be lost with the pictures.
        problems.append(f"the nodes could not be pictured ({type(error).__name__}: {error})")
    return Report(
        run=run.workspace.id,
        started=started,
        seconds=cluster.stopwatch.elapsed,
        context=cluster.connection.context,
        server=cluster.connection.server,
        versions={"nodespec": VERSION} | run.versions,
        images=run.workspace.images,
        nodes=[node_record(target) for target in run.targets if target.name in tested],
        views=views,
        unjudged={target.name: why for target in unused if (why := _why_out_of_reach(run, target, selection))},
        timings=cluster.stopwatch.split(),
        problems=problems + [f"{target.name} {target.lost}" for target in run.targets if target.lost],
        scenarios=results,
    )


def _why_out_of_reach(run: Run, target: TargetNode, selection: Sequence[Sequence[Need]]) -> str | None:
    """Return why some selected scenario could not have used the node. A taint that all of them tolerate is no cause."""
    return next(filter(None, (unavailability(run, target, needs) for needs in selection or [()])), None)


def node_record(target: TargetNode) -> NodeRecord:
    """Return the node as a report lists it."""
    kubelet = target.kubelet.original_summary
    return NodeRecord(name=target.name, versions=versions_of(target.node), hardware=target.hardware(), kubelet=kubelet)
