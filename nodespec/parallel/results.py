"""Collects the results of a parallel run, and prints a line for each as it arrives."""

from collections.abc import Callable

from nodespec.parallel.messages import Finished
from support.report.console import say
from support.report.merging import in_file_order, missing
from support.report.model import Result
from support.report.spool import Spool
from support.report.text import duration, outcome_word, title
from support.run.selection import Scenario, result_of

COLOURS = {"passed": "green", "failed": "red", "error": "magenta", "not-run": "yellow", "known-fault": "yellow"}


class ResultCollector:
    """The results that have arrived from the workers, and those still awaited.

    `expected` has the location of each result to come, with its node if it must come from a particular one.
    """

    def __init__(
        self,
        selected: list[Scenario],
        expected: list[tuple[str, str | None]],
        on_result: Callable[[Result], None] = lambda result: None,
    ) -> None:
        self._on_result = on_result
        self._blanks = {str(scenario.location): result_of(scenario, "not-run") for scenario in selected}
        self.awaited = dict.fromkeys(expected)
        self._total = len(expected)
        self._results: list[Result] = []
        self._spool = Spool()
        self.runs: list[Finished] = []
        self.problems: list[str] = []

    def take_over(self, result: Result) -> None:
        """Accept an earlier run's result."""
        del self.awaited[result.location, result.node if (result.location, result.node) in self.awaited else None]
        self._results.append(self._spool.result(result))

    def add(self, result: Result, node: str | None) -> None:
        if node and (result.location, node) in self.awaited:
            del self.awaited[result.location, node]
            result.node = node
            if result.reason and result.reason.startswith(f"{node} "):  # So that equal reasons are grouped.
                result.reason = f"the node{result.reason.removeprefix(node)}"
        else:
            del self.awaited[result.location, None]
        self._on_result(result)
        self._results.append(self._spool.result(result))
        count = f"[{len(self._results):>{len(str(self._total))}}/{self._total}]"
        facts = f"  ({result.node}, {duration(result.seconds)})" if result.node else ""
        say(
            f"{count} {outcome_word(result):7} {title(result)}{facts}",
            "yellow" if result.waivers else COLOURS[result.outcome],
        )

    def add_run(self, finished: Finished) -> None:
        finished.report.views = [self._spool.view(view) for view in finished.report.views]
        self.runs.append(finished)

    def add_lost(self, location: str, node: str | None, reason: str) -> None:
        (lost,) = missing([], [(self._blanks[location], node)], "error", reason)
        self.add(lost, node)

    def results(self, why_unreached: str) -> list[Result]:
        """Return all results in file order, with a not-run result for each that never arrived."""
        awaited = ((self._blanks[location], node) for location, node in self.awaited)
        unreached = map(self._spool.result, missing(self._results, awaited, "not-run", why_unreached))
        return in_file_order([*self._results, *unreached], self._blanks.values())
