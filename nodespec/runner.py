"""Runs behave with the suite's hooks, on scenarios in an order that the caller chooses."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from behave.formatter._registry import make_formatters
from behave.runner import Context, ModelRunner
from behave.runner_util import exec_file

from nodespec import ROOT
from nodespec.behave_loader import Config, Feature
from support.run.hooks import Hooks
from support.run.selection import Scenario


class Runner(ModelRunner):  # type: ignore[misc]
    """A behave runner that takes its scenarios in batches."""

    def __init__(self, config: Config, features: list[Feature], make_hooks: Callable[[Context], Hooks] = Hooks) -> None:
        super().__init__(config, features)
        self.context = Context(self)
        exec_file(str(ROOT / "environment.py"), self.hooks)
        self.hooks["before_all"] = lambda context: make_hooks(context).before_all()
        self.formatters = make_formatters(config, config.outputs)

    @property
    def our_hooks(self) -> Hooks:
        hooks: Hooks = self.context.hooks
        return hooks

    def run_batches(self, batches: Iterable[Sequence[Scenario]]) -> int:
        """Run the batches, and return the exit code.

        Each batch holds scenarios of one feature. The first batch is requested only after the run has been opened.
        """
        try:
            try:
                return int(self.run_model(self._excerpts(iter(batches))))
            except KeyboardInterrupt:  # Between two batches, where behave does not expect it.
                self.abort()
                self.our_hooks.after_all()
                self.our_hooks.end()
                raise
            except Exception:  # Clean up the cluster even after a bug.
                self.our_hooks.after_all()
                raise
        except SystemExit as verdict:
            return int(verdict.code or 0)

    def _excerpts(self, batches: Iterator[Sequence[Scenario]]) -> Iterator[Feature]:
        while self._goes_on() and (batch := next(batches, None)):
            yield excerpt(batch[0].feature, batch)

    def _goes_on(self) -> bool:
        session = self.our_hooks.session
        return bool(session and not (session.stopped or self.aborted))


def excerpt(container: Any, scenarios: Sequence[Scenario]) -> Any:
    """Return a copy of a feature or rule that has only these scenarios.

    The scenarios themselves are not copied, so the original feature sees their outcomes.
    """
    wanted = {id(scenario) for scenario in scenarios}
    part = copy.copy(container)
    part.run_items = []
    for item in container.run_items:
        if hasattr(item, "run_items"):
            rule = excerpt(item, scenarios)
            part.run_items += [rule] if rule.run_items else []
        else:
            part.run_items += [each for each in getattr(item, "scenarios", [item]) if id(each) in wanted]
    return part
