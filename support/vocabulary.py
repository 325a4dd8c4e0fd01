"""The decorators that define steps. They wrap behave's, and add what each step needs of the cluster."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol, TypeVar

import behave
import parse
from behave.matchers import MatchWithError
from behave.runner import the_step_registry as registry

from support.engine.needs import Need
from support.engine.scenario import Step
from support.engine.world import World
from support.errors import BadInput, NotRun
from support.step_data import Table, data_mistake

__all__ = [
    "Context",
    "Need",
    "Table",
    "given",
    "needs_of",
    "needs_of_step",
    "parameter_type",
    "precondition",
    "step",
    "then",
    "when",
]


class Context(Protocol):
    """behave's context, as a step sees it. Only `world` is typed."""

    world: World

    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: Any) -> None: ...


Function = TypeVar("Function", bound=Callable[..., None])
Needs = Iterable[Need] | Callable[..., Iterable[Need]]


def _definer(keyword: str) -> Callable[..., Callable[[Function], Function]]:
    def define(phrase: str, needs: Needs = (), table: Table | None = None) -> Callable[[Function], Function]:
        """Return a decorator that defines a step with this phrase.

        `needs` is a list, or a function of the step's arguments. That also gets `table`, if the step has one, and
        `feature_folder`, if it asks for it. `table` names the columns of the step's table, which are then checked
        before the run.
        """

        def register(function: Function) -> Function:
            @functools.wraps(function)
            def run(context: Context, **arguments: Any) -> None:
                try:
                    context.world.perform(lambda: function(context, **arguments))
                except NotRun as reason:
                    context.world.skip(reason)
                    context.scenario.skip()

            vars(run).update(needs=needs, table=table)
            getattr(behave, keyword)(phrase)(run)
            return function

        return register

    return define


given, when, then = _definer("given"), _definer("when"), _definer("then")
step = _definer("step")  # For an action that is the Given of one scenario and the When of another.


def precondition(phrase: str, needs: Needs) -> None:
    """Define a Given that only declares needs. The planner meets them before the scenario starts."""

    def planned(context: Context, **arguments: Any) -> None:
        """Do nothing: the planner has met the step's needs already."""

    given(phrase, needs)(planned)


def parameter_type(name: str, pattern: str, convert: Callable[[str], Any] = str) -> None:
    """Register a type for the parameters in step phrases. The pattern must not have a capturing group."""
    behave.register_type(**{name: parse.with_pattern(pattern)(lambda text: convert(text))})


def needs_of(scenario: Any) -> list[Need]:
    """Return what a scenario's steps need, without running them. Steps from behave's own decorators need nothing."""
    return [need for each in scenario.all_steps for need in needs_of_step(each)]


def needs_of_step(used: Any) -> list[Need]:
    """Return what a step of a feature needs. Raises BadInput if its arguments, table or text do not fit."""
    match = registry.find_match(used)
    if not match:
        return []
    if isinstance(match, MatchWithError):
        raise BadInput(f"{used.location}: cannot read the step's arguments ({match.stored_error}): {used.name}")
    needs = getattr(match.func, "needs", ())
    if mistake := data_mistake(used, match.func, needs, getattr(match.func, "table", None)):
        raise BadInput(f"{used.location}: {mistake}")
    try:
        if callable(needs):
            arguments = {argument.name: argument.value for argument in match.arguments}
            if "feature_folder" in inspect.signature(needs).parameters:
                arguments["feature_folder"] = Path(used.filename).parent
            needs = needs(**arguments, **({"table": used.table} if used.table else {}))
        return list(needs)
    except BadInput as error:
        raise BadInput(f"{used.location}: {error}") from None
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise BadInput(f"{used.location}: cannot tell what the step needs ({cause}): {used.name}") from None


def bound(used: Any) -> Step:
    """Return a step that behave has parsed as one that runs without behave. Its context has a world and a table."""
    if not (match := registry.find_match(used)):
        raise BadInput(f"undefined step: {used.name}")
    needs, arguments = needs_of_step(used), {argument.name: argument.value for argument in match.arguments}

    def run(world: World) -> None:
        match.func.__wrapped__(SimpleNamespace(world=world, table=used.table), **arguments)

    return Step(used.step_type.title(), used.name, run, needs)
