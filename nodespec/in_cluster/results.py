"""Joins the reports of a run's shards. Whatever the plan has and no shard has reported becomes an error."""

from collections.abc import Iterator, Mapping

from nodespec.in_cluster.plan import Plan
from support.report.merging import in_file_order, merge, missing
from support.report.model import Report, Result
from support.report.spool import Spool

VANISHED = "the node was no longer among the given ones when its shard started"


def join(whole: Report, plan: Plan, reports: Mapping[int, Report], fates: Mapping[int, str], spool: Spool) -> Report:
    """Return `whole` with the reports of the shards. `fates` says of each other shard why it has none."""
    results = [result for report in reports.values() for result in report.scenarios]
    for index, nodes in enumerate(plan.shards):
        why = f"shard {index} has no report: {fates[index]}" if index in fates else None
        if why:
            whole.problems.append(f"{why}. These nodes were not judged: {', '.join(nodes)}")
        arrived = reports[index].scenarios if index in reports else []
        results += map(spool.result, missing(arrived, _expected(plan, nodes), "error", why or VANISHED))
    joined = merge(whole, reports.values())
    joined.scenarios = in_file_order(results, (each.blank for each in plan.selection))
    if parts := list(reports.values()):
        # A kind of node is untested, and a waiver idle, only if it is so in every shard.
        joined.untested = [it for it in parts[0].untested if all(_lacks(part, it.description) for part in parts)]
        joined.idle_waivers = [it for it in parts[0].idle_waivers if all(it in part.idle_waivers for part in parts)]
    return joined


def _lacks(report: Report, kind: str) -> bool:
    return any(each.description == kind for each in report.untested)


def _expected(plan: Plan, nodes: list[str]) -> Iterator[tuple[Result, str | None]]:
    for each in plan.selection:
        yield from ((each.blank, node) for node in (nodes if plan.each_node and not each.spans_nodes else [None]))
