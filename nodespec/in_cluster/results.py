"""Joins the reports of a run's shards. Whatever the plan has and no shard has reported becomes an error."""

from collections.abc import Iterator, Mapping

from nodespec.in_cluster.plan import Plan
from support.report.grouping import natural
from support.report.merging import merge
from support.report.model import Report, Result
from support.report.spool import Spool


def join(whole: Report, plan: Plan, reports: Mapping[int, Report], fates: Mapping[int, str], spool: Spool) -> Report:
    """Return `whole` with the reports of the shards. `fates` says of each other shard why it has none."""
    results = [result for report in reports.values() for result in report.scenarios]
    for index, nodes in enumerate(plan.shards):
        why = f"shard {index} has no report: {fates[index]}" if index in fates else None
        if why:
            whole.problems.append(f"{why}. These nodes were not judged: {', '.join(nodes)}")
        results += map(spool.result, _missing(plan, nodes, reports.get(index), why))
    joined = merge(whole, reports.values())
    places = {each.blank.location: place for place, each in enumerate(plan.selection)}
    joined.scenarios = sorted(results, key=lambda each: (places[each.location], natural(each.node or "")))
    if parts := list(reports.values()):
        # A kind of node is untested, and a waiver idle, only if it is so in every shard.
        joined.untested = [it for it in parts[0].untested if all(_lacks(part, it.description) for part in parts)]
        joined.idle_waivers = [it for it in parts[0].idle_waivers if all(it in part.idle_waivers for part in parts)]
    return joined


def _lacks(report: Report, kind: str) -> bool:
    return any(each.description == kind for each in report.untested)


def _missing(plan: Plan, nodes: list[str], report: Report | None, why: str | None) -> Iterator[Result]:
    reported = {(result.location, result.node) for result in report.scenarios} if report else set()
    for each in plan.selection:
        location, is_everywhere = each.blank.location, plan.each_node and not each.spans_nodes
        lost: list[str | None]
        if is_everywhere:
            lost = [node for node in nodes if (location, node) not in reported]
        else:
            lost = [] if any(location == place for place, _ in reported) else [None]
        reason = why or "the node was no longer among the given ones when its shard started"
        yield from (each.blank.model_copy(update={"outcome": "error", "node": it, "reason": reason}) for it in lost)
