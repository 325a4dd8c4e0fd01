"""A pod as a step's table describes it, with a row for each container."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import starmap

from support.cpu.amounts import PATTERN, Amount
from support.errors import BadInput
from support.kube.requests import Role
from support.quantities import is_quantity
from support.step_data import Table
from support.userfile import suggestion
from support.workloads.demands import Demand
from support.workloads.request import CONTAINER_NAME, ContainerRequest, PodRequest
from support.workloads.supplies import SUPPLIES

SIZE = r"[1-9]\d*[MG]i"
CONTAINERS = Table(required=("cpu",), optional=("name", "kind", "memory", "huge pages", "devices", "resources"))
ROLES: dict[str, Role] = {"container": "app", "init container": "init", "sidecar": "sidecar"}


def pod_in(qos: str, table: Iterable[Mapping[str, str]], must_run: bool = True) -> PodRequest:
    """Return the pod that the rows describe. A container without a name gets its kind's: `app-1`, `init`."""
    rows = [dict(row.items()) for row in table]
    roles = [_role(row.get("kind") or "container") for row in rows]
    if "app" not in roles:
        raise BadInput("a pod needs a row of the kind container")
    seen: Counter[str] = Counter()
    containers: list[ContainerRequest] = []
    for role, row in zip(roles, rows, strict=True):
        seen[role] += 1
        name = row.get("name") or (f"{role}-{seen[role]}" if roles.count(role) > 1 else role)
        if not re.fullmatch(CONTAINER_NAME, name) or any(each.name == name for each in containers):
            raise BadInput(f"{name!r} must be the name of one container: lower-case letters, digits and -")
        cells = {what: row[what] for what in SUPPLIES if row.get(what)}
        fixed = {"memory": cells.pop("memory")} if re.fullmatch(SIZE, cells.get("memory", "")) else {}
        resources, demands = fixed | _resources(row.get("resources", "")), tuple(starmap(Demand, cells.items()))
        containers.append(ContainerRequest(name, _amount(row["cpu"]), role, resources, demands))
    return PodRequest(qos, tuple(containers), must_run)


def _role(kind: str) -> Role:
    if kind not in ROLES:
        raise BadInput(f"{kind!r} is not one of the kinds {', '.join(ROLES)}{suggestion(kind, ROLES)}")
    return ROLES[kind]


def _amount(text: str) -> Amount:
    if not re.fullmatch(PATTERN, text):
        raise BadInput(f"{text!r} is not an amount, such as 2 CPUs, 500m of CPU or the CPUs of one core")
    return Amount(text)


def _resources(text: str) -> dict[str, str]:
    found = {}
    for item in filter(None, map(str.strip, text.split(","))):
        name, _, amount = (part.strip() for part in item.partition("="))
        if not (re.fullmatch(r"hugepages-\d+[KMG]i|[\w.-]+/[\w.-]+", name) and is_quantity(amount)):
            raise BadInput(f"{item!r} is not a resource and its amount, such as hugepages-2Mi=64Mi or nvidia.com/gpu=1")
        found[name] = amount
    return found
