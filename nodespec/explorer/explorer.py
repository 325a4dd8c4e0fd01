"""The explorer's loop: generate trials, try them, and have their failures investigated."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from nodespec.explorer.failure import Failure, Symptom
from nodespec.explorer.generation import Generator
from nodespec.explorer.investigation import Investigator, Suspect
from nodespec.explorer.machine import machine_of
from nodespec.explorer.plugin_wait import Pacing
from nodespec.explorer.residue import clear_residue
from nodespec.explorer.search import Search
from nodespec.explorer.trial import Trial
from nodespec.explorer.trial_runner import Attempt
from support import progress
from support.cluster.api import ApiError
from support.cluster.leases import LeaseLost
from support.cpu.cpulist import counted
from support.engine.executor import Executor
from support.engine.needs import OWN_SETTINGS, Candidate
from support.engine.planner import Planner
from support.errors import BadInput, NodeLost, NotRun, SuiteError

# The trials for each setting of the kubelet: whether the pods run, and whether it restarts. None leaves that to chance.
# One always has running pods, since a restarted kubelet does not reject a waiting pod as it does a running one.
ROUND = (*[(False, False)] * 4, (False, True), (True, None))
MOST_IN_VAIN = 30  # Trials in a row that could not be run.


class Explorer:
    """Explores one node until a deadline. `lab` has the options of the lab, if the node is one of its."""

    def __init__(
        self, search: Search, executor: Executor, has_time: Callable[[], bool], lab: list[str] | None = None
    ) -> None:
        self._search, self._report, self._run, self._has_time = search, search.report, executor.run, has_time
        self._executor, self._lab = executor, lab
        self._in_vain = 0

    def explore(self) -> None:
        """Explore the first node that can be used, a disposable one if there is any. Raises NotRun if none can."""
        candidate = self._take_a_node()
        self._machine, self._pacing = machine_of(candidate), Pacing(candidate.target)
        investigator = Investigator(self._search, self._executor, self._prepare, self._again, self._has_time, self._lab)
        progress.say(f"Exploring {candidate.target.name} with seed {self._report.seed}")
        generator = Generator(self._machine, self._search.random, self._search.coverage)
        with closing(self._pacing):
            while self._has_time():
                self._round(generator, investigator)
                investigator.catch_up()  # Only now, since that changes the settings.
            investigator.finish()

    def _round(self, generator: Generator, investigator: Investigator) -> None:
        """Try one setting of the kubelet, and hand over each fresh failure."""
        configuration = generator.configuration()
        progress.say(f"Settings: {', '.join(sorted(configuration.traits)) or 'the usual ones'}")
        for running, restart in ROUND:
            if self._has_time():
                investigator.take(self._search_with(generator.trial(configuration, running, restart), running))

    def _take_a_node(self) -> Candidate:
        targets = self._run.targets
        targets[:] = [target for target in targets if target.disposable] or targets
        (candidate,) = Planner(self._run, [OWN_SETTINGS]).place(targets).candidates
        targets[:] = [candidate.target]
        return candidate

    def _search_with(self, trial: Trial, running: bool) -> list[Suspect]:
        report, attempt = self._report, self._attempt(trial, running)
        if attempt.done:
            report.trials, report.operations = report.trials + 1, report.operations + attempt.operations
            self._search.coverage.add(replace(trial, operations=tuple(attempt.done)).traits)
        self._search.update()
        fresh = [each for each in attempt.failures if not self._search.is_duplicate(each)]
        suspects = [Suspect(each, report.operations, report.seconds) for each in fresh]
        for each in suspects:
            each.list_in(report).append(each.note)
        progress.say(
            f"  {report.seconds // 60}:{report.seconds % 60:02}  {counted(report.operations, 'operation')}, "
            f"{report.covered} of {report.covered + len(report.uncovered)} pairs covered, {len(report.found)} found"
        )
        return suspects

    def _prepare(self, trial: Trial) -> None:
        self._pacing.prepare_for(trial)
        if not self._machine.fixed:
            clear_residue(self._run.targets[0])

    def _again(self, trial: Trial, symptom: Symptom, running: bool) -> Failure | None:
        if self._machine.fixed not in (None, trial.configuration):
            return None
        return next((it for it in self._attempt(trial, running, symptom).failures if it.symptom == symptom), None)

    def _attempt(self, trial: Trial, running: bool, only: Symptom | None = None) -> Attempt:
        """Try a trial. One that cannot be run or judged is counted, and the search goes on if the node does."""
        on_decision = None if only else self._report.predictions.add  # Shrinking repeats the same pods.
        attempt = Attempt(self._executor, trial, running, self._has_time, only, on_decision)
        try:
            self._prepare(trial)
            attempt.perform()
            self._in_vain = 0
        except (ApiError, BadInput, LeaseLost, NodeLost):
            raise
        except (NotRun, SuiteError) as error:
            self._report.not_run = dict(Counter(self._report.not_run) + Counter([str(error)]))
            if isinstance(error, SuiteError):
                self._report.problems.append(f"a trial could not be judged: {error}")
                self._run.targets[0].kubelet.ask()
            self._in_vain += 1
            if self._in_vain >= MOST_IN_VAIN:
                raise SuiteError(f"{MOST_IN_VAIN} trials in a row could not be run, the last because {error}") from None
        return attempt
