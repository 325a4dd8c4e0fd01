"""Merges the reports of several runs into one, and fills in the results that never came."""

from collections import Counter
from collections.abc import Iterable, Iterator

from support.report.grouping import natural
from support.report.model import Outcome, Report, Result

UNREACHED = "the run ended before its turn"


def merge(whole: Report, parts: Iterable[Report]) -> Report:
    """Return `whole` with the versions, images, nodes, views and problems of `parts` added, and their timings summed.

    The run's id, its wall-clock time and its results come from `whole`. A node is unjudged only if no part has used it.
    """
    merged = whole.model_copy(update={"versions": dict(whole.versions), "images": dict(whole.images)})
    timings: Counter[str] = Counter()
    problems, nodes = list(whole.problems), {node.name: node for node in whole.nodes}
    views = {view.name: view for view in whole.views}
    unjudged = dict(whole.unjudged)
    for part in parts:
        unjudged |= part.unjudged
        merged.versions |= part.versions
        merged.images |= part.images
        timings.update(part.timings)
        problems += part.problems
        views |= {view.name: view for view in part.views}
        for node in part.nodes:
            known = nodes.setdefault(node.name, node)
            nodes[node.name] = known.model_copy(update={"hardware": node.hardware | known.hardware})
    merged.timings = {activity: round(seconds, 1) for activity, seconds in timings.most_common()}
    merged.problems = list(dict.fromkeys(problems))
    merged.nodes = sorted(nodes.values(), key=lambda node: natural(node.name))
    merged.unjudged = {node: unjudged[node] for node in sorted(unjudged, key=natural) if node not in nodes}
    merged.views = sorted(views.values(), key=lambda view: natural(view.name))
    return merged


def missing(
    results: Iterable[Result], expected: Iterable[tuple[Result, str | None]], outcome: Outcome, reason: str
) -> Iterator[Result]:
    """Yield a result with this outcome for each expected one that is not among `results`.

    `expected` pairs a scenario's blank result with the node that it must come from, or with None if any will do.
    """
    arrived = {(result.location, node) for result in results for node in (result.node, None)}
    for blank, node in expected:
        if (blank.location, node) not in arrived:
            yield blank.model_copy(update={"outcome": outcome, "reason": reason, "node": node})


def in_file_order(results: Iterable[Result], blanks: Iterable[Result]) -> list[Result]:
    """Sort the results like the blank results of the selected scenarios, and those of one scenario by node."""
    places = {blank.location: place for place, blank in enumerate(blanks)}
    return sorted(results, key=lambda result: (places[result.location], natural(result.node or "")))
