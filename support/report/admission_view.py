"""What `nodespec fit` and `show --pod` say of admission. Amounts are in CPUs, bytes or devices."""

from typing import Literal

from pydantic import BaseModel

from support.report.view import Views


class NumaRoom(BaseModel):
    """What the kubelet's managers have on one NUMA node, of the resources that a pod needs."""

    number: int
    allocatable: dict[str, int] = {}
    free: dict[str, int] = {}
    free_cores: int | None = None  # Whole ones, under full-pcpus-only.
    memory_group: list[int] = []  # The NUMA nodes with which its memory is in use, itself included.


class NodeFit(BaseModel):
    """How many copies one node would admit. With the reason `unknown`, `copies` is a lower bound, or None."""

    name: str
    copies: int | None
    reason: str
    detail: str
    copies_by_requests: int | None = None  # For how many the scheduler sees room.
    scheduler_sends_next: bool = False  # Though the kubelet would reject it.
    stranded: dict[str, float | int] = {}  # What no pod requests, once the copies are there.
    numa_nodes: list[NumaRoom] = []  # Likewise.
    notes: list[str] = []


class Fits(BaseModel):
    """The output of `nodespec fit -o json`."""

    format: Literal[1]
    workloads: list[str]
    requests: dict[str, float | int]  # Of one copy.
    nodes: list[NodeFit] = []
    problems: list[str] = []


class Holding(BaseModel):
    """What another pod has of a resource. Without NUMA nodes it is a request, or devices that have none."""

    pod: str
    resource: str
    amount: float | int
    numa_nodes: list[int] = []


class Change(BaseModel):
    """One way to have a pod admitted: other amounts for its containers, or other pods gone."""

    text: str
    resources: dict[str, dict[str, str]] = {}  # By container and resource, as a manifest has them.
    delete: list[str] = []


class Explanation(BaseModel):
    """What one node would do with a pod now. `reason` is the kubelet's word, `admitted` or `unknown`."""

    node: str
    reason: str
    detail: str
    kubelet: dict[str, str] = {}
    room: dict[str, int] | None = None  # A NUMA node for each container, if they would fit there though it is rejected.
    numa_nodes: list[NumaRoom] = []
    in_the_way: list[Holding] = []
    changes: list[Change] = []
    changed_since: list[str] = []
    notes: list[str] = []


class Refusal(BaseModel):
    """A pod that a kubelet has rejected or that the scheduler has not placed, with their own words."""

    pod: str
    reason: str
    message: str
    nodes: list[Explanation] = []


class ViewsWithRefusal(Views):
    """The output of `nodespec show -o json` for such a pod."""

    admission: Refusal
