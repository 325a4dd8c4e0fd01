"""The processes and systemd services that run on a node."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from support.errors import BadInput, NotCaptured
from support.facts.configuration import NodeConfiguration
from support.facts.fact import Fact, Remarks, Rows, mismatch, node_with, of_each, pairs_in, parsing
from support.facts.inventory import Inventory
from support.facts.scales import Choices, Numbers
from support.facts.sightings import seen
from support.facts.values import ANY, NOT_SET, Wanted
from support.matchers.base import Expectation
from support.node.globs import has_wildcard
from support.node.owners import pod_uid_in
from support.step_data import Table

SERVICE_COLUMNS = Table(required=("service", "state"))
POLICIES = {"0": "other", "1": "fifo", "2": "rr", "3": "batch", "5": "idle", "6": "deadline", "7": "ext"}
_PROFILED_SERVICES = ("irqbalance", "tuned", "stalld", "ptp4l*", "phc2sys*")
_PROFILED_PROCESSES = ("stalld", "ptp4l", "phc2sys", "ksoftirqd/*", "rcuc/*", "ktimers/*")
_LONGEST_NAME = 15


@dataclass(frozen=True)
class Process:
    policy: str
    priority: str
    cgroup: str
    name: str

    def __str__(self) -> str:
        return self.name


def _known(value: str, what: str) -> str:
    if value == "?":
        raise NotCaptured(f"each process's {what}")
    return value


def processes_of(node: NodeConfiguration) -> list[Process]:
    with parsing(node):
        found = [Process(*line.split(" ", 3)) for line in node.tuning("processes").record("processes")]
    if not found:
        raise NotCaptured("the host's processes")
    return found


def _state(node: NodeConfiguration, service: str) -> str:
    """A service runs if a process is in its cgroup."""
    cgroups = {each.cgroup for each in processes_of(node)}
    units = (re.search(r"/([^/]+)\.service(/|$)", each) for each in cgroups if not pod_uid_in(each))
    if any(unit and fnmatchcase(unit[1], service.removesuffix(".service")) for unit in units):
        return "running"
    for cgroup in cgroups:
        _known(cgroup, "cgroup")
    return "stopped"


def has_services(rows: Rows) -> Expectation[NodeConfiguration]:
    wanted = {}
    for name, cell in pairs_in(rows, SERVICE_COLUMNS).items():
        if re.search(r"[\s/]|\.(timer|socket|target|mount|path|slice|scope|swap|device|automount)$", name):
            raise BadInput(f"{name!r} is not the name of a systemd service, such as ptp4l or ptp4l@*.service")
        state = {ANY: "running", NOT_SET: "stopped"}.get(cell, cell)
        wanted[name] = Wanted.of(state, Choices(("running", "stopped")), f"the state of {name}")

    def complaints(node: NodeConfiguration, name: str) -> Remarks:
        yield (observed := seen(f"service {name}", state := _state(node, name), wanted[name]))
        if observed.wrong:
            yield mismatch(f"the service {name}", state, wanted[name])

    return node_with("these services", "wrong-service", wanted, of_each(wanted, complaints))


def _named(node: NodeConfiguration, name: str) -> list[Process]:
    return [each for each in processes_of(node) if fnmatchcase(each.name, name)]


def _why_no_name(name: str) -> str | None:
    if len(name) > _LONGEST_NAME and not has_wildcard(name):
        return f"the kernel keeps {_LONGEST_NAME} characters of a name, so write {name[:_LONGEST_NAME]}*"
    return None


SERVICES = Fact(
    "Services",
    "these services",
    SERVICE_COLUMNS,
    has_services,
    of_each(_PROFILED_SERVICES, lambda node, name: [(name, _state(node, name))]),
)
PROCESSES = Inventory[Process](
    "process",
    _named,
    _why_no_name,
    {
        "policy": (Choices(tuple(POLICIES.values())), lambda it: POLICIES.get(_known(it.policy, "policy"), it.policy)),
        "priority": (Numbers(), lambda it: _known(it.priority, "priority")),
    },
    lambda node: {name: ("policy", "priority") for name in _PROFILED_PROCESSES if _named(node, name)},
).fact("Processes", "these processes")
