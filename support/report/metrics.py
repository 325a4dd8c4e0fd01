"""A run's outcome as Prometheus metrics, for a file or a Pushgateway."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from http.client import HTTPException
from typing import Any, get_args

from prometheus_client import push_to_gateway, write_to_textfile
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from support.findings import Measurement
from support.report.model import Report, Result, Verdict
from support.report.text import outcome_word, printable
from support.report.values import all_series
from support.settings import CoreSettings

Values = Mapping[Any, float]  # By the tuple of a sample's label values.


@dataclass(eq=False)
class ReportMetrics(Collector):
    """The gauges of one report. Their number grows with the nodes, the failures and the measurements."""

    report: Report

    def collect(self) -> Iterator[Metric]:
        report, results = self.report, self.report.scenarios
        verdicts = {(each,): each == report.verdict for each in get_args(Verdict)}
        outcomes = Counter((each.id, each.case, outcome_word(each).replace(" ", "-")) for each in results)
        figures = {
            "run_timestamp_seconds": ("When the run ended", report.started.timestamp() + report.seconds),
            "run_duration_seconds": ("How long the run took", report.seconds),
            "run_scenarios": ("Results of scenarios that ran", sum(each.outcome != "not-run" for each in results)),
            "run_problems": ("What went wrong outside any scenario", len(report.problems)),
            "idle_waivers": ("Waivers that have expired or are unused", len(report.idle_waivers)),
        }
        yield from (_gauge(name, meaning, (), {(): value}) for name, (meaning, value) in figures.items())
        yield _gauge("run_verdict", "1 for the run's verdict", ("verdict",), verdicts)
        yield _gauge("results", "Results of a scenario with this outcome", ("id", "case", "outcome"), outcomes)
        yield _gauge("node_judged", "Scenarios that passed or failed on the node", ("node",), _judged(results))
        unjudged = {(node,): 1 for node in report.not_judged}
        yield _gauge("node_unjudged", "1 if a scenario had to judge the node and could not", ("node",), unjudged)
        for name, outcome in {"failures": "failed", "errors": "error"}.items():
            meaning = f"Cases with the outcome {outcome} on the node, unless waived"
            yield _gauge(f"node_{name}", meaning, ("node", "id"), _by_node(results, outcome))
        yield from _measured(report)


def _measured(report: Report) -> Iterator[Metric]:
    """If a scenario has several numbers of one name on a node, the one with the least room counts."""
    nearest: dict[tuple[str, ...], Measurement] = {}
    limits: dict[tuple[str, ...], float] = {}
    for criterion, series in all_series(report):
        for node, each in series.measured.items():
            key = (criterion.id, criterion.case, series.name, each.unit)
            if (known := nearest.get((node, *key))) is None or each.margin < known.margin:
                nearest[node, *key] = replace(each, histogram=())
            for bound, limit, tightest in (("least", each.least, max), ("most", each.most, min)):
                if limit is not None:
                    limits[*key, bound] = tightest(limit, limits.get((*key, bound), limit))
    labels, numbers = ("id", "case", "name", "unit"), {key: each.number for key, each in nearest.items()}
    yield _gauge("node_measured", "A number that a scenario has judged on the node", ("node", *labels), numbers)
    yield _gauge("measured_limit", "The least or the most that the number may be", (*labels, "bound"), limits)


def _judged(results: Iterable[Result]) -> Values:
    counts: Counter[tuple[str, ...]] = Counter()
    for result in results:
        if result.node:
            counts[(result.node,)] += result.outcome not in ("not-run", "error")
    return counts


def _by_node(results: Iterable[Result], outcome: str) -> Values:
    """Count the results by node and id. One that ran on several nodes counts for each that offends."""
    return Counter(
        (name, result.id)
        for result in results
        if result.outcome == outcome and not result.waivers
        for name in result.offenders
    )


def _gauge(name: str, meaning: str, labels: tuple[str, ...], values: Values) -> Metric:
    gauge = GaugeMetricFamily(f"nodespec_{name}", meaning, labels=labels)
    for key, value in sorted(values.items()):
        gauge.add_metric([printable(each) for each in key], value)
    return gauge


def export(report: Report, settings: CoreSettings) -> list[str]:
    """Push and write the metrics as the settings say, and return a message for each that failed.

    A failure of either makes the verdict `fail`, and the other says so.
    """
    unpushed = _push(report, settings)
    unwritten = _write(_with(report, unpushed), settings)
    if unwritten and not unpushed:
        unpushed = _push(_with(report, unwritten), settings)
    return unpushed + unwritten


def _with(report: Report, problems: list[str]) -> Report:
    return report.model_copy(update={"problems": report.problems + problems})


def _push(report: Report, settings: CoreSettings) -> list[str]:
    try:
        if settings.pushgateway:
            push_to_gateway(settings.pushgateway, settings.metrics_job, ReportMetrics(report))
    except (OSError, HTTPException, ValueError) as error:
        return [f"the metrics could not be pushed to {settings.pushgateway}: {error}"]
    return []


def _write(report: Report, settings: CoreSettings) -> list[str]:
    try:
        if settings.metrics_file:
            write_to_textfile(str(settings.metrics_file), ReportMetrics(report))
    except OSError as error:
        return [f"the metrics could not be written to {settings.metrics_file}: {error.strerror}"]
    return []
