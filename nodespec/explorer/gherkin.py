"""Turns the text of a step into something that the engine can run."""

from functools import lru_cache

from behave.parser import parse_steps

from support.engine.scenario import Step
from support.vocabulary import bound


@lru_cache(maxsize=4096)
def step_of(line: str) -> Step:
    """Return the step for a line that starts with Given, When or Then, and may go on with a table."""
    (parsed,) = parse_steps(line)
    return bound(parsed)
