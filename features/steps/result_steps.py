"""Workloads that run to completion, under load or not at all, and their exit codes, restarts and logs."""

import re
from functools import partial
from pathlib import Path

import support.workloads.phrases  # noqa: F401
from support.engine.needs import Need
from support.errors import BadInput
from support.subjects.audit.time_watch import WATCHED, TimeWatch
from support.vocabulary import Context, parameter_type, step, then
from support.workloads import neighbours
from support.workloads.container_references import WHO
from support.workloads.log_matchers import LIMIT, Limit, has_line, numbers_within
from support.workloads.manifest.needs import needs_of_manifest
from support.workloads.manifest.rejection import Submitted
from support.workloads.manifest.timed import Lasts, needs_of_completion, run_for, run_to_completion
from support.workloads.neighbours import Neighbours
from support.workloads.outcomes import JUDGES, Outcomes

parameter_type("It", f"it|{WHO}", lambda text: "" if text == "it" else text)
parameter_type("Log", f"its log|the log of (?:{WHO})", lambda text: re.sub("^its log|^the log of ", "", text))
parameter_type("Limit", LIMIT, Limit.of)


def beside(context: Context, file: str) -> Path:
    return Path(context.feature.filename).parent / file


def needs_to_complete(file: str, feature_folder: Path, seconds: int | None = None) -> list[Need]:
    return needs_of_completion(feature_folder / file, seconds)


@step('the workload in "{file}" runs to completion', needs_to_complete)
@step('the workload in "{file}" runs to completion within {seconds:Duration}', needs_to_complete)
def completes(context: Context, file: str, seconds: int | None = None) -> None:
    run_to_completion(context.world, beside(context, file), seconds, TimeWatch.of(context).look)


@step(
    'the workload in "{file}" runs for {seconds:Duration}',
    needs=lambda file, seconds, feature_folder: [*needs_of_manifest(feature_folder / file), Lasts(seconds)],
)
def lasts(context: Context, file: str, seconds: int) -> None:
    run_for(context.world, beside(context, file), seconds, TimeWatch.of(context).look)


@step(
    'the workload in "{file}" is submitted',
    needs=lambda file, feature_folder: needs_of_manifest(feature_folder / file, must_run=False),
)
def is_submitted(context: Context, file: str) -> None:
    Submitted.of(context).submit(beside(context, file))


@then("it is rejected")
@then('it is rejected with "{reason}"')
def is_rejected(context: Context, reason: str = "") -> None:
    Submitted.of(context).expect_rejected(reason)


@step("a neighbour keeps {count:d} shared CPU busy", neighbours.needs_of_cpu_load)
@step("a neighbour keeps {count:d} shared CPUs busy", neighbours.needs_of_cpu_load)
@step("a neighbour keeps every shared CPU busy", neighbours.needs_of_cpu_load)
def cpu_load(context: Context, count: int | None = None) -> None:
    Neighbours.of(context).keep_cpus_busy(count)


@step("a neighbour keeps rewriting {size:Size} of memory", neighbours.needs_of_memory_load)
def memory_load(context: Context, size: int) -> None:
    Neighbours.of(context).rewrite_memory(size)


@step("a neighbour sends {rate:Size} a second to another pod of the node", neighbours.needs_of_traffic)
def traffic(context: Context, rate: int) -> None:
    Neighbours.of(context).send(rate)


@then("{who:It} has exited with code {code:d}", [JUDGES["exit code"]])
def has_exited(context: Context, who: str, code: int) -> None:
    Outcomes.of(context).assert_exit_code(who, code)


@then("{who:It} has not restarted", [JUDGES["restarts"]])
@then("{who:It} has restarted at most {most:d} time", [JUDGES["restarts"]])
@then("{who:It} has restarted at most {most:d} times", [JUDGES["restarts"]])
def has_restarted(context: Context, who: str, most: int = 0) -> None:
    Outcomes.of(context).assert_restarts(who, most)


def needs_of_text(text: str, **_: object) -> list[Need]:
    if not text.strip():
        raise BadInput("the text in quotes is blank")
    return []


def needs_of_pattern(pattern: str, **_: object) -> list[Need]:
    try:
        re.compile(pattern)
    except re.error as error:
        raise BadInput(f'"{pattern}" is no regular expression: {error}') from None
    return []


@then('{who:Log} contains "{text}"', needs_of_text)
def contains(context: Context, who: str, text: str) -> None:
    Outcomes.of(context).assert_logs(who, lambda _: has_line(f'contain "{text}"', lambda it: text in it), whole=False)


@then('{who:Log} does not contain "{text}"', needs_of_text)
def lacks(context: Context, who: str, text: str) -> None:
    Outcomes.of(context).assert_logs(who, lambda _: has_line(f'contain "{text}"', lambda it: text in it, wanted=False))


@then('a line of {who:Log} matches "{pattern}"', needs_of_pattern)
def matches(context: Context, who: str, pattern: str) -> None:
    matcher = has_line(f'match "{pattern}"', re.compile(pattern).search)
    Outcomes.of(context).assert_logs(who, lambda _: matcher, whole=False)


@then('every number after "{text}" in {who:Log} is {limit:Limit}', lambda **words: [*needs_of_text(**words), WATCHED])
def numbers_are_within(context: Context, text: str, who: str, limit: Limit) -> None:
    explain = TimeWatch.of(context).explain
    Outcomes.of(context).assert_logs(who, lambda group: numbers_within(text, limit, partial(explain, group)))
