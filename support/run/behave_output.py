"""Keeps what behave prints and reports of a scenario in line with its result."""

from collections.abc import Callable
from textwrap import indent
from typing import Any

from behave.formatter.base import Formatter
from behave.formatter.pretty import PrettyFormatter
from behave.model_type import Status

from support import progress
from support.errors import SuiteError
from support.report.model import Result
from support.report.text import printable
from support.run.selection import Scenario


class BehaveOutput(Formatter):  # type: ignore[misc]
    """A formatter that runs before behave's own, and so can change a step before they print it."""

    def __init__(self, runner: Any, after_step: Callable[[Any], None]) -> None:
        self._runner, self._after_step = runner, after_step
        runner.formatters.insert(0, self)

    def result(self, step: Any) -> None:
        self._after_step(step)
        if isinstance(step.exception, SuiteError):  # Its traceback would say nothing to a user.
            step.error_message = f"ERROR: {step.exception}"
        step.error_message = step.error_message and printable(step.error_message)

    def conclude(self, scenario: Scenario, result: Result) -> None:
        """Tell behave of a failure or an error that came to light after the last step."""
        steps = list(scenario.all_steps)
        if result.outcome not in ("failed", "error") or not steps or scenario.status.has_failed():
            return
        blamed = [step for step, record in zip(steps, result.steps, strict=True) if record.status == result.outcome]
        step = (blamed or steps)[-1]
        step.status = Status.failed if result.outcome == "failed" else Status.error
        step.error_message = printable(result.reason or "")
        step.store_exception_context((AssertionError if result.outcome == "failed" else SuiteError)(step.error_message))
        scenario.clear_status()
        self._runner.context._set_root_attribute("failed", True)
        self.say(f"{'Failed' if result.outcome == 'failed' else 'Error'}: {result.reason}")

    def say(self, text: str) -> None:
        """Print below the scenario's title, which behave holds back until a step runs."""
        if others := self._runner.formatters[1:]:
            for formatter in (each for each in others if isinstance(each, PrettyFormatter)):
                formatter.replay()
            progress.say(indent(printable(text), "    "))

    def close(self) -> None:
        """Do nothing: there is no stream to close."""
