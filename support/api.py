"""All that a step of your own needs. docs/python.md has an example."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cpu.allocation import Allocation
from support.errors import NotRun, SuiteError
from support.facts.configuration import NodeConfiguration
from support.matchers.base import Expectation, Finding
from support.subjects.pools.needs import EVERY_GIVEN_NODE
from support.vocabulary import Context, given, then, when
from support.workloads.containers import Workloads

__all__ = [
    "EVERY_GIVEN_NODE",
    "Allocation",
    "Context",
    "Expectation",
    "Finding",
    "NodeConfiguration",
    "NotRun",
    "SuiteError",
    "assert_that",
    "containers",
    "given",
    "node",
    "then",
    "when",
]


def node(context: Context) -> NodeConfiguration:
    """Return the node that the step is about. With `needs=EVERY_GIVEN_NODE` the step runs once for each."""
    return NodeConfiguration(context.world.target)


def containers(context: Context, who: str) -> list[Allocation]:
    """Return what the kernel gives each container that a `{who:Who}` parameter names."""
    workloads = Workloads.of(context)
    return [workloads.allocation(container) for container in workloads.containers(who)]
