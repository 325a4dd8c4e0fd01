"""Shrinks a failure, and confirms it with running pods."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from nodespec.explorer.discovery import Discovery, Exploration, node_traits
from nodespec.explorer.failure import KUBELET_DOWN, Failure, Symptom
from nodespec.explorer.phrases import step_of
from nodespec.explorer.search import Search
from nodespec.explorer.shrinking import shrink
from nodespec.explorer.trial import Restart, Trial
from support import progress
from support.cpu.cpulist import Cpus
from support.engine.executor import Executor
from support.engine.known_faults import kubelet_release
from support.engine.needs import OWN_SETTINGS
from support.engine.scenario import Scenario
from support.errors import INTERRUPTED, SuiteError
from support.kube.nodes import versions_of
from support.report.model import Result

SECONDS_TO_SHRINK = {True: 45, False: 240}  # By whether it is done in haste.
SHARE = 0.4  # Of the time. Beyond it only new symptoms are investigated, so that the search goes on.

Job = Callable[[], object]


@dataclass(frozen=True)
class Suspect:
    """A failure that has yet to be confirmed, and how far the search had come when it showed."""

    failure: Failure
    operations: int
    seconds: int

    @property
    def kubelet_went_down(self) -> bool:
        return bool(self.failure.symptom.kinds & KUBELET_DOWN)

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """First a kubelet that went down, then what is quick to shrink, then what has the fewest traits."""
        return not self.kubelet_went_down, self.failure.running, len(self.failure.traits)

    @property
    def note(self) -> str:
        """What the report says of it until it has been investigated."""
        return f"{self.failure.title}. The exploration ended before it was tried again"

    def list_in(self, report: Exploration) -> list[str]:
        """Return where the report tells of it while it is not confirmed. A kubelet that went down is no success."""
        return report.problems if self.kubelet_went_down else report.unconfirmed


@dataclass
class Investigator:
    """Turns each suspect into a discovery, a duplicate, or a line about why it was not confirmed."""

    search: Search
    executor: Executor
    prepare: Callable[[Trial], None]  # Gets the node ready for a trial.
    again: Callable[[Trial, Symptom, bool], Failure | None]  # Tries a trial for a symptom, with pods that run or not.
    has_time: Callable[[], bool]
    lab: list[str] | None
    _waiting: list[Suspect] = field(default_factory=list)
    _rough: list[Suspect] = field(default_factory=list)  # Confirmed, but shrunk in haste.
    _began: float = field(default_factory=time.monotonic)
    _spent: float = 0

    def take(self, suspects: list[Suspect]) -> None:
        """Confirm each suspect with a new symptom at once, under the settings that the kubelet has. The others wait."""
        self._waiting = sorted([*self._waiting, *suspects], key=lambda each: each.rank)
        self._work(self._urgent)

    def catch_up(self) -> None:
        """Shrink the confirmed failures to the end, and then look at the waiting ones, as far as the share allows."""
        self._work(lambda: self._urgent() or self._deferred())

    def finish(self) -> None:
        """Confirm each waiting failure that took the kubelet down. The time is up, so it is not shrunk."""
        for suspect in [each for each in self._waiting if each.kubelet_went_down]:
            if not self.search.is_duplicate(suspect.failure):
                self._confirm(suspect, suspect.failure, hastily=False)
            self._forget(suspect)
            self.search.update()

    def _work(self, next_job: Callable[[], Job | None]) -> None:
        while self.has_time() and (job := next_job()):
            began = time.monotonic()
            job()
            self._spent += time.monotonic() - began
            self.search.update()

    def _urgent(self) -> Job | None:
        for duplicate in [each for each in self._waiting if self.search.is_duplicate(each.failure)]:
            self._forget(duplicate)
        familiar = {earlier.symptom for earlier, found in self.search.seen if found or earlier.running}
        tried = {earlier.symptom for earlier, _ in self.search.seen}
        for suspect in self._waiting:
            if suspect.failure.symptom not in (familiar if suspect.failure.running else tried):
                return partial(self._investigate, suspect, hastily=True)
        return None

    def _deferred(self) -> Job | None:
        if self._spent > SHARE * (time.monotonic() - self._began):
            return None
        if self._rough:
            return partial(self._polish, self._rough.pop(0))
        return partial(self._investigate, self._waiting[0], hastily=False) if self._waiting else None

    def _forget(self, suspect: Suspect) -> None:
        self._waiting.remove(suspect)
        suspect.list_in(self.search.report).remove(suspect.note)

    def _investigate(self, suspect: Suspect, hastily: bool) -> None:
        """Shrink and confirm a failure. One of running pods is first shrunk with waiting ones, if they show it too."""
        quicker = self._with_waiting_pods(suspect.failure)
        if not (quicker and self._settle(suspect, quicker, hastily)):
            self._settle(suspect, suspect.failure, hastily)
        self._forget(suspect)

    def _with_waiting_pods(self, failure: Failure) -> Failure | None:
        may_show = failure.running and failure.trial.can_wait
        if may_show and not self.search.is_duplicate(replace(failure, running=False)):
            return self.again(failure.trial, failure.symptom, False)
        return None

    def _shrunk(self, failure: Failure, hastily: bool) -> Failure:
        progress.say(f"Shrinking a failure of: {failure.symptom.step}")
        end = time.monotonic() + SECONDS_TO_SHRINK[hastily]
        return shrink(
            failure,
            lambda trial: self.again(trial, failure.symptom, failure.running),
            lambda: time.monotonic() < end and self.has_time(),
            settings_too=not hastily,
        )

    def _settle(self, suspect: Suspect, failure: Failure, hastily: bool) -> bool:
        """Shrink the failure, and return whether it happens with running pods."""
        failure = self._shrunk(failure, hastily)
        return self.search.is_duplicate(replace(failure, running=True)) or self._confirm(suspect, failure, hastily)

    def _polish(self, rough: Suspect) -> None:
        if (failure := self._shrunk(rough.failure, hastily=False)) != rough.failure:
            self._confirm(rough, failure, hastily=False)

    def _confirm(self, suspect: Suspect, failure: Failure, hastily: bool) -> bool:
        report, result, found = self.search.report, self._run(failure), None
        if result.steps[-1].status == "failed" and Symptom.of(failure.lines[-1], result.findings) == failure.symptom:
            found = self._discovery(suspect, failure, result)
            self.search.add(failure, found)
            self._rough += [replace(suspect, failure=failure)] if hastily else []
            progress.say(f"Found {found.name}: {found.title}. {'Known' if found.known else 'NOT KNOWN'}")
        else:
            why = f"{failure.title}. With running pods: {(result.reason or '').strip() or 'it passed'}"
            suspect.list_in(report).append(why)
            self.search.seen.append((failure, None))
        return found is not None

    def _run(self, failure: Failure) -> Result:
        """Run the failure's scenario as `nodespec run` would."""
        steps = [step_of(line) for line in failure.lines]
        steps[0] = replace(steps[0], needs=[*steps[0].needs, OWN_SETTINGS])
        self.prepare(failure.trial)
        result = self.executor.execute(Scenario("explore", failure.title, steps))
        if stopped := self.executor.stopped:
            raise KeyboardInterrupt if stopped == INTERRUPTED else SuiteError(stopped)
        return result

    def _discovery(self, suspect: Suspect, failure: Failure, result: Result) -> Discovery:
        run, report = self.executor.run, self.search.report
        (target,) = run.targets
        answered = target.kubelet.was_asked and not target.lost  # The finding may be that it is down.
        reserved = target.kubelet.settings.reserved(target.topology) if answered else Cpus()
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", failure.symptom.name)
        found = Discovery(
            name=f"{report.seed}-{len(report.found) + 1}-{'-'.join(words).lower()}",
            title=failure.title,
            steps=list(failure.lines),
            traits=sorted(failure.trial.traits | node_traits(target.topology, reserved)),
            at_restart=failure.trial.operations[-1:] == (Restart(),),
            message=result.reason or "",
            findings=result.findings,
            operations=suspect.operations,
            seconds=suspect.seconds,
            versions=versions_of(target.node),
            releases=run.versions | kubelet_release(target.node),
            hardware=target.hardware(),
            kubelet=result.kubelet,
            lab=self.lab,
        )
        found.known = sorted(set(map(str, found.explained_by(self.search.faults))))
        return found
