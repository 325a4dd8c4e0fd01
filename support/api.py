"""All that a step of your own needs. docs/python.md has an example."""

from hamcrest import assert_that

import support.workloads.phrases  # noqa: F401
from support.cluster.commands import ExecResult, execute
from support.cpu.allocation import Allocation
from support.errors import NotRun, SuiteError
from support.facts.configuration import NodeConfiguration
from support.matchers.base import Expectation, Finding
from support.subjects.pools.needs import EVERY_GIVEN_NODE
from support.vocabulary import Context, given, then, when
from support.workloads.containers import Workloads
from support.workloads.outcomes import JUDGES, Outcomes, exit_code_of

__all__ = [
    "EVERY_GIVEN_NODE",
    "JUDGES_EXIT_CODES",
    "Allocation",
    "Context",
    "ExecResult",
    "Expectation",
    "Finding",
    "NodeConfiguration",
    "NotRun",
    "SuiteError",
    "assert_that",
    "containers",
    "exec_in",
    "exit_codes",
    "given",
    "logs",
    "node",
    "then",
    "when",
]

JUDGES_EXIT_CODES = (JUDGES["exit code"],)


def node(context: Context) -> NodeConfiguration:
    """Return the node that the step is about. With `needs=EVERY_GIVEN_NODE` the step runs once for each."""
    return NodeConfiguration(context.world.target)


def containers(context: Context, who: str) -> list[Allocation]:
    """Return what the kernel gives each container that a `{who:Who}` parameter names."""
    workloads = Workloads.of(context)
    return [workloads.allocation(container) for container in workloads.containers(who)]


def logs(context: Context, who: str = "") -> dict[str, str]:
    """Return each container's whole log, by its name. Without `who`, that of the latest workload.

    Raises NotRun if a part of one is lost. Secrets in it are not redacted.
    """
    outcomes = Outcomes.of(context)
    found = [outcomes.log(each) for each in outcomes.containers(who)]
    for each in (each for each in found if each.lost):
        raise NotRun(each.loss)
    return {each.title: each.text for each in found}


def exit_codes(context: Context, who: str = "") -> dict[str, int | None]:
    """Return each container's exit code, or None while it runs. With `needs=JUDGES_EXIT_CODES` it may be any."""
    return {each.name: exit_code_of(each) for each in Outcomes.of(context).claim(who, "exit code")}


def exec_in(context: Context, who: str, *command: str) -> dict[str, ExecResult]:
    """Run a program once in each container, with no shell. Pods that ran before the scenario are refused."""
    chosen = Outcomes.of(context).containers(who)
    for each in chosen:
        each.workload.require_ours()
    return {each.name: execute(context.world.cluster, each.workload.pod, each.request.name, command) for each in chosen}
