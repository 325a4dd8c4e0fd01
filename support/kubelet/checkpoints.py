"""The checkpoints of the kubelet's CPU manager and memory manager."""

import json
from collections.abc import Callable
from typing import Annotated, ClassVar, Protocol, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from support.cpu.cpulist import Cpus, parse_list
from support.errors import SuiteError
from support.kube.kinds import Object
from support.kubelet import checksums

Assignments = dict[str, dict[str, Cpus]]  # pod -> container -> CPUs
_CpuList = Annotated[Cpus, BeforeValidator(lambda text: parse_list(text) if isinstance(text, str) else text)]
_MAY_BE_NULL = BeforeValidator(lambda entries: {} if entries is None else entries)


class Files(Protocol):
    """The contents of a node's files, by path."""

    def get(self, path: str, /) -> str | None: ...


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


class Checkpoint(_Form):
    """A file in which a manager of the kubelet keeps what it has handed out."""

    file: ClassVar[str]
    checksum_of: ClassVar[Callable[[Object], int]]

    @classmethod
    def read(cls, files: Files, kubelet_root: str) -> Self | None:
        """Return the checkpoint, or None if the node has none. Raises UnusableCheckpoint."""
        path = f"{kubelet_root}/{cls.file}"
        if (text := files.get(path)) is None:
            return None
        document = object_in(path, text)
        if isinstance(document.get("data"), str):  # From 1.37 on. What stands beside it is for older kubelets.
            document = object_in(path, document["data"])
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            first = error.errors()[0]
            found = f"has no {first['loc'][-1]!r}" if first["type"] == "missing" else f"has other {first['loc'][0]!r}"
            raise UnusableCheckpoint(f"{path} {found}, and is in a form that is not known") from None

    @classmethod
    def has_wrong_checksum(cls, files: Files, kubelet_root: str, minor: int) -> bool:
        """Return whether a checkpoint that can be read was changed by another than its kubelet, if that can be told."""
        document = json.loads(files.get(f"{kubelet_root}/{cls.file}") or "{}")
        stated = document.get("checksum")
        is_excused = stated is None or (stated == 0 and cls is CpuCheckpoint)  # Only that manager takes 0 for any.
        return not is_excused and minor in checksums.RELEASES and stated != cls.checksum_of(document)


def object_in(path: str, text: str) -> Object:
    """Return the JSON object that a checkpoint is. Raises BrokenCheckpoint."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError:
        raise BrokenCheckpoint(path, "is not valid JSON" if text.strip() else "is empty") from None
    if not isinstance(document, dict):
        raise BrokenCheckpoint(path, "is not a JSON object")
    return document


class PodEntry(_Form):
    """The CPUs that a pod has as a whole, from 1.36 on. Its containers have parts of them, and may share one."""

    cpu_set: _CpuList = Cpus()


class CpuCheckpoint(Checkpoint):
    """The shared pool, and the CPUs that are pinned to each container of each pod."""

    file = "cpu_manager_state"
    checksum_of = checksums.of_cpu_checkpoint
    policy_name: str | None = None
    default_cpu_set: _CpuList
    entries: Annotated[dict[str, dict[str, _CpuList]], _MAY_BE_NULL] = {}
    pod_entries: Annotated[dict[str, PodEntry], _MAY_BE_NULL] = {}

    def held_by(self, pod: str) -> Cpus:
        whole = self.pod_entries[pod].cpu_set if pod in self.pod_entries else Cpus()
        return whole.union(*self.entries.get(pod, {}).values())


class Block(_Form):
    """Bytes of memory, or of huge pages of one size, that a container has on some NUMA nodes."""

    numa_affinity: list[int]
    type: str  # The resource.
    size: int


class MemoryTable(_Form):
    """The bytes of one resource on one NUMA node. `reserved` are those that containers have."""

    total: int
    system_reserved: int
    allocatable: int
    reserved: int
    free: int


class NumaState(_Form):
    """What the memory manager knows of one NUMA node."""

    number_of_assignments: int
    memory_map: dict[str, MemoryTable]  # By resource.
    cells: list[int]  # The NUMA nodes that its blocks span.


class MemoryCheckpoint(Checkpoint):
    """The state of each NUMA node, and the blocks of each container of each pod."""

    file = "memory_manager_state"
    checksum_of = checksums.of_memory_checkpoint
    policy_name: str
    machine_state: dict[Annotated[int, BeforeValidator(int)], NumaState]
    entries: Annotated[dict[str, dict[str, list[Block]]], _MAY_BE_NULL] = {}
