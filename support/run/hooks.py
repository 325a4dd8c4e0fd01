"""Connects behave to a session, and handles signals, early exits, the verdict and the exit code."""

import atexit
import signal
import sys
from collections.abc import Callable
from functools import cached_property
from types import FrameType
from typing import Any

from behave import parser
from behave.reporter.base import Reporter

from support import progress
from support.engine.as_is import Topic
from support.errors import AT_FAILURE, INTERRUPTED, SuiteError
from support.report.merging import UNREACHED, in_file_order, missing
from support.report.model import Report, Result
from support.run.behave_files import check_userdata
from support.run.behave_output import BehaveOutput
from support.run.feature_file import read_feature
from support.run.launch import BAD_INPUT, Invocation, check_input, program, rerun_options
from support.run.provenance import provenance_of
from support.run.selection import Scenario, result_of, select, topic_of
from support.run.session import Session, open_run
from support.vocabulary import Context, needs_of

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def prepare_behave() -> None:
    """Guard against closed output pipes, and install the strict feature parser.

    This cannot wait for the first hook: by then behave has read the features, and may have printed.
    """
    progress.outlive_readers()
    parser.parse_file = _read_or_exit


def _read_or_exit(filename: str, language: str | None = None) -> Any:
    try:
        return read_feature(filename, language)
    except SuiteError as error:
        progress.complain(str(error))
        sys.exit(BAD_INPUT)


class Hooks(Reporter):  # type: ignore[misc]
    """The implementation of behave's hooks.

    It is also a reporter, because only a reporter can print after behave's own output and set the exit code.
    """

    def __init__(self, context: Context, invocation: Invocation | None = None) -> None:
        super().__init__(context.config)
        context.hooks = self
        self._invocation = invocation or Invocation([*program(), *rerun_options(self.config)])
        self._runner = context._runner
        self.session: Session | None = None
        self.selected: list[Scenario] = []
        self._complaint = "interrupted"
        self._stop_at_failure, self.config.stop = self.config.stop, False  # behave would stop at an excused one too.
        self.config.reporters[:] = [each for each in self.config.reporters if not is_summary(each)] + [self]
        self._output = BehaveOutput(self._runner, self._after_step)

    def before_all(self) -> None:
        handle_signals(interrupt_once)
        try:
            session = self.open()
            session.selection = [needs_of(scenario) for scenario in self.selected]
            self.session = session
            atexit.register(self.after_all)  # behave calls no more hooks once a formatter has raised.
        except (SuiteError, KeyboardInterrupt) as error:
            self._complaint = str(error) or self._complaint
            self._runner.features.clear()

    def open(self) -> Session:
        check_userdata(self.config)
        settings = check_input(self.config.userdata)
        self.selected = select(self.config, self._runner.features)
        session = Session(open_run(settings, run_id=self._invocation.run_id))
        session.provenance = provenance_of(self.config, self.selected, session.run.workspace)
        return session

    def before_scenario(self, context: Context, scenario: Scenario) -> None:
        assert self.session
        context.world = self.session.begin(scenario, self._topic)

    @cached_property
    def _topic(self) -> Topic | None:
        assert self.session
        return topic_of(self.selected) if self.session.run.settings.as_is else None

    def _after_step(self, step: Any) -> None:
        if self.session:
            self.session.after_step(self._runner.context.scenario, step)

    def after_scenario(self, scenario: Scenario) -> None:
        assert self.session
        result = self.session.end(scenario)
        self._output.conclude(scenario, result)
        if self._stop_at_failure and result.is_unexcused:
            self.session.stopped = self.session.stopped or AT_FAILURE.format(result.id)
        self.announce(result)
        if self.session.stopped:
            self.config.show_skipped = False
            for each in (*self._runner.features, *self.selected):
                each.should_skip = each is not scenario

    def announce(self, result: Result) -> None:
        if result.outcome == "not-run":
            self._output.say(f"Not {'run' if result.applies else 'applicable'}: {result.reason}")

    def after_all(self) -> None:
        atexit.unregister(self.after_all)
        handle_signals(be_patient)
        if self.session:
            self.clean_up(self.session)

    def clean_up(self, session: Session) -> None:
        session.clean_up()

    def feature(self, feature: Any) -> None:
        """Do nothing: results are recorded as each scenario ends."""

    def end(self) -> None:
        if not self.session:
            progress.complain(self._complaint)
            sys.exit(BAD_INPUT)
        report = self.session.report()
        if self._runner.aborted or self.session.stopped == INTERRUPTED:
            report.problems.append(INTERRUPTED)
        sys.exit(self.conclude(self.session, report))

    def conclude(self, session: Session, report: Report) -> int:
        blanks = [result_of(scenario, "not-run") for scenario in self.selected]
        unreached = missing(
            report.scenarios, [(blank, None) for blank in blanks], "not-run", session.stopped or UNREACHED
        )
        report.scenarios = in_file_order([*report.scenarios, *unreached], blanks)
        report.untested = session.untested()
        return self._invocation.conclude(report, session.run.settings, self.config.userdata, session.bad_input)


def is_summary(reporter: Any) -> bool:
    """Return whether this is behave's summary, which counts unselected scenarios as skipped, unlike the verdict."""
    return "summary" in type(reporter).__module__


def handle_signals(handler: Callable[[int, FrameType | None], Any]) -> None:
    for number in SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Under nohup, keep ignoring it.
            signal.signal(number, handler)


def interrupt_once(number: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt, for the first signal only: a second one would abandon the clean-up."""
    handle_signals(be_patient)
    raise KeyboardInterrupt


def be_patient(number: int, frame: FrameType | None) -> None:
    """Handle a signal during the clean-up by printing a message and carrying on."""
    progress.say("Still cleaning up. If you must, kill this process and run `nodespec clean` later")
