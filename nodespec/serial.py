"""Runs scenarios in this process, in an order that saves kubelet restarts."""

from collections.abc import Iterable, Iterator
from functools import partial

from nodespec.behave_loader import Config, Feature
from nodespec.jobs import job_of
from nodespec.journal import Journal
from nodespec.ordering import in_order, kubelet_of
from nodespec.runner import Runner
from support.report.model import Report, Result
from support.run.hooks import Hooks
from support.run.launch import Invocation
from support.run.selection import Scenario
from support.run.session import Session
from support.vocabulary import Context


def run(config: Config, features: list[Feature], journal: Journal, invocation: Invocation) -> int:
    for scenario in (scenario for feature in features for scenario in feature.walk_scenarios()):
        if not scenario.should_run(config):
            scenario.mark_skipped()  # As behave would. Otherwise its reporters count the scenario as untested.
    runner = Runner(config, features, partial(_JournalHooks, journal, invocation))
    return runner.run_batches(_batches(runner))


def _batches(runner: Runner) -> Iterator[list[Scenario]]:
    hooks = runner.our_hooks
    assert hooks.session
    targets = sorted(hooks.session.run.targets, key=lambda target: not target.disposable)
    done = {result.location for result in hooks.session.results}
    scenarios = {job_of(scenario): scenario for scenario in hooks.selected if str(scenario.location) not in done}
    jobs = in_order(list(scenarios), next(filter(None, map(kubelet_of, targets)), None))
    yield from batches_of(scenarios[job] for job in jobs)


def batches_of(scenarios: Iterable[Scenario]) -> Iterator[list[Scenario]]:
    """Split the scenarios into batches that behave would run in the same order: one feature, top to bottom."""
    batch: list[Scenario] = []
    for scenario in scenarios:
        if batch and (batch[-1].feature is not scenario.feature or batch[-1].line > scenario.line):
            yield batch
            batch = []
        batch.append(scenario)
    yield batch


class _JournalHooks(Hooks):
    """Hooks that keep the run's journal, and allow for scenarios that run out of file order.

    behave's reporters, such as --junit, get each feature once and complete, at the end of the run.
    """

    def __init__(self, journal: Journal, invocation: Invocation, context: Context) -> None:
        super().__init__(context, invocation)
        self._journal = journal
        self._reporters = self.config.reporters[:-1]
        del self.config.reporters[:-1]

    def open(self) -> Session:
        session = super().open()
        for result in self._journal.begin(session):
            session.results.append(result)
            session.take_over(result)
        return session

    def announce(self, result: Result) -> None:
        self._journal.add(result)
        super().announce(result)

    def conclude(self, session: Session, report: Report) -> int:
        for reporter in self._reporters:
            for feature in self._runner.features:
                reporter.feature(feature)
            reporter.end()
        is_finished = len(report.scenarios) == len(self.selected) and not (session.stopped or self._runner.aborted)
        return super().conclude(session, self._journal.close(report, is_finished))
