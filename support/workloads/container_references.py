"""Finds the containers that a phrase in a step refers to."""

from collections.abc import Callable

from support.errors import SuiteError
from support.report.text import some_names
from support.userfile import suggestion
from support.workloads.workload import Container, Workload, containers_in

WHO = (
    r'the container "[^"]+"|each (?:pinned )?container'
    r"|the (?:first |second |guaranteed |burstable |best-effort )?container|the sidecar|the ephemeral container"
)
PINNABLE = "that takes whole CPUs in a Guaranteed pod"


def named_by(who: str, workloads: list[Workload], asked_for: Callable[[Container], int]) -> list[Container]:
    """Return the containers that `who` names, of which there is at least one. `asked_for` counts whole CPUs."""
    role = {"the sidecar": "sidecar", "the ephemeral container": "ephemeral"}.get(who, "app")
    every = containers_in(workloads)
    lasting = [container for container in every if container.request.role != "init"]
    found = [container for container in every if container.request.role == role]
    match who.split(maxsplit=2):
        case [_, "container", quoted]:
            chosen = _named(quoted.strip('"'), lasting)
        case ["each", "pinned", _]:
            chosen = [each for each in lasting if each.workload.request.qos == "guaranteed" and asked_for(each)]
            if lasting and not chosen:
                raise AssertionError(f"none of {some_names([each.name for each in lasting])} can be pinned: {PINNABLE}")
        case ["each", _]:
            chosen = [each for each in lasting if each.request.role == "app" or each.workload.request.is_users]
        case [_, _] if found and found[-1].workload.request.is_users:
            chosen = _of_one_name(who, [each for each in found if each.workload.request.is_users])
        case [_, "ephemeral", _]:
            chosen = found[-1:]
        case [_, "first", _]:
            chosen = found[:1]
        case [_, "second", _]:
            chosen = found[1:2]
        case [_, qos, _]:
            chosen = [container for container in found if container.workload.request.qos == qos]
        case _:
            chosen = found[-1:]
    if not chosen:
        raise SuiteError(f"no earlier step has made {who}")
    return chosen


def unknown_container(name: str, names: set[str]) -> str | None:
    """Return the complaint if the pods have containers, and none of this name."""
    if not names or name in names:
        return None
    hint = suggestion(name, sorted(names)) or f", only {some_names(sorted(names))}"
    return f'the pods have no container "{name}"{hint}'


def _named(name: str, containers: list[Container]) -> list[Container]:
    if complaint := unknown_container(name, {each.request.name for each in containers}):
        raise SuiteError(complaint)
    return [each for each in containers if each.request.name == name]


def _of_one_name(who: str, containers: list[Container]) -> list[Container]:
    """Return the containers if they are replicas of each other. Picking among others would leave some unjudged."""
    names = sorted({each.request.name for each in containers})
    if names[1:]:
        raise SuiteError(f'{who} could be any of {some_names(names)}: write `the container "{names[0]}"`')
    return containers
