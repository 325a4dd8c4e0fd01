"""Reads the checkpoints of the kubelet's CPU manager and memory manager."""

import json
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from support.cpu.cpulist import Cpus, parse_list
from support.errors import SuiteError
from support.kube.kinds import Object
from support.node.files import NodeFiles

CPU, MEMORY = "cpu_manager_state", "memory_manager_state"
Assignments = dict[str, dict[str, Cpus]]  # pod -> container -> CPUs
_CpuList = Annotated[str, AfterValidator(parse_list)]


class UnusableCheckpoint(SuiteError):
    """A checkpoint is there, and says nothing that the suite can use."""


class BrokenCheckpoint(UnusableCheckpoint):
    """No kubelet could read the checkpoint either."""

    def __init__(self, path: str, flaw: str) -> None:
        super().__init__(f"{path} {flaw}, so the kubelet would exit at its next start")
        self.flaw = flaw


class _Form(BaseModel):
    """The fields that the suite uses. A checkpoint may have more."""

    model_config = ConfigDict(alias_generator=to_camel, strict=True)


class _CpuForm(_Form):
    policy_name: str = ""
    default_cpu_set: _CpuList
    entries: dict[str, dict[str, _CpuList]] | None = None


class _Block(_Form):
    numa_affinity: list[int]
    type: str
    size: int


class _NumaNode(_Form):
    memory_map: dict[str, dict[str, int]]


class _MemoryForm(_Form):
    policy_name: str
    machine_state: dict[Annotated[str, AfterValidator(int)], _NumaNode]
    entries: dict[str, dict[str, list[_Block]]] | None = None


_FORMS: dict[str, type[_Form]] = {CPU: _CpuForm, MEMORY: _MemoryForm}


def checkpoint_in(files: NodeFiles, kubelet_root: str, name: str = CPU) -> Object:
    """Return a checkpoint, which is empty if the node has none. Raises UnusableCheckpoint."""
    path = f"{kubelet_root}/{name}"
    if (text := files.get(path)) is None:
        return {}
    try:
        checkpoint = json.loads(text)
    except json.JSONDecodeError:
        raise BrokenCheckpoint(path, "is not valid JSON" if text.strip() else "is empty") from None
    if not isinstance(checkpoint, dict):
        raise BrokenCheckpoint(path, "is not a JSON object")
    try:
        _FORMS[name].model_validate(checkpoint)
    except ValidationError as error:
        first = error.errors()[0]
        found = f"has no {first['loc'][-1]!r}" if first["type"] == "missing" else f"has other {first['loc'][0]!r}"
        raise UnusableCheckpoint(f"{path} {found}, and is in a form that is not known") from None
    return checkpoint


def assignments_in(files: NodeFiles, kubelet_root: str) -> Assignments:
    """Return the CPUs pinned to each container of each pod. Raises UnusableCheckpoint."""
    return {
        pod: {container: parse_list(cpus) for container, cpus in containers.items()}
        for pod, containers in (checkpoint_in(files, kubelet_root).get("entries") or {}).items()
    }
