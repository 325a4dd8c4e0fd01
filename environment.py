"""The hooks that behave calls. Each delegates to `Hooks`, which puts itself in `context.hooks`."""

from support.run.hooks import Hooks, prepare_behave
from support.run.selection import Scenario
from support.vocabulary import Context

__all__ = ["after_all", "after_scenario", "before_all", "before_scenario"]

prepare_behave()


def before_all(context: Context) -> None:
    Hooks(context).before_all()


def before_scenario(context: Context, scenario: Scenario) -> None:
    context.hooks.before_scenario(context, scenario)


def after_scenario(context: Context, scenario: Scenario) -> None:
    context.hooks.after_scenario(scenario)


def after_all(context: Context) -> None:
    context.hooks.after_all()
